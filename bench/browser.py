"""Headless Chromium, for the reports of dverg profile.

Usage: python3 -m bench.browser REPORT    (prints the seconds until it is drawn)
"""

import sys
import time
from pathlib import Path

from selenium.webdriver.chrome.options import Options
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.chrome.webdriver import WebDriver

from bench.programs import peer


def start() -> WebDriver:
    """Returns a browser that resolves no names, and logs its console and its requests."""
    options = Options()
    options.binary_location = str(peer("chromium"))
    # Its sandbox does not start as root, nor in most containers.
    options.arguments.extend(["--headless=new", "--no-sandbox", "--disable-gpu",
                              "--disable-dev-shm-usage", "--window-size=1400,900",
                              "--host-resolver-rules=MAP * ~NOTFOUND"])
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return WebDriver(service=Service(str(peer("chromedriver"))), options=options)


def main() -> None:
    with start() as browser:
        began = time.monotonic()
        browser.get(Path(sys.argv[1]).resolve().as_uri())
        browser.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")
        print(time.monotonic() - began)
        if not browser.find_elements("id", "flame"):
            sys.exit("the report shows no flame graph")


if __name__ == "__main__":
    main()
