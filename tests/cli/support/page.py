"""Drives a report of dverg profile in a browser, as a reader would."""

import json
import re
from collections import Counter

from selenium.webdriver import ActionChains

ROW_HEIGHT = 19
_UNITS = {"s": 1e9, "ms": 1e6, "µs": 1e3, "ns": 1}


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, report):
        self.browser.get("about:blank")
        self.browser.get(report.as_uri())
        return self

    def settle(self):
        """Waits until what an action has queued has run, and is drawn."""
        self.browser.execute_async_script(
            "setTimeout(() => requestAnimationFrame(() => setTimeout(arguments[0])))")

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(one => one.textContent)",
            selector)

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def rows(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])]"
            ".map(row => [...row.cells].map(cell => cell.textContent))", selector)

    def table(self, selector):
        return self.rows(f"{selector} tbody tr")

    def click(self, selector, text=None):
        """Clicks the first match, or the first whose text starts so."""
        index = 0 if text is None else [one.startswith(text)
                                        for one in self.texts(selector)].index(True)
        self.browser.find_elements("css selector", selector)[index].click()
        self.settle()

    def press(self, *keys):
        for key in keys:
            ActionChains(self.browser).send_keys(key).perform()
            self.settle()

    def back(self):
        self.browser.back()
        self.settle()

    def focus(self):
        return self.browser.switch_to.active_element.get_attribute("id")

    def point(self, share, depth):
        """Returns actions that move the mouse to a place in the flame graph."""
        canvas = self.find("#flame")
        size = canvas.size
        return ActionChains(self.browser, duration=0).move_to_element_with_offset(
            canvas, int((share - 0.5) * size["width"]),
            int((depth + 0.5) * ROW_HEIGHT - size["height"] / 2))

    def color(self, share, depth):
        """Returns red, green and blue at the top of a frame, where there is no text."""
        return self.browser.execute_script(
            "const canvas = document.getElementById('flame');"
            "const pixel = new OffscreenCanvas(1, 1).getContext('2d');"
            "pixel.drawImage(canvas, -Math.round(canvas.width * arguments[0]), -arguments[1]);"
            "return [...pixel.getImageData(0, 0, 1, 1).data.slice(0, 3)]",
            share, depth * ROW_HEIGHT + 2)

    def frame(self):
        """Returns the name of the marked frame, and what is said of it."""
        return tuple(self.texts("#status > div"))

    def complaints(self):
        """Returns what the console got, and the requests for anything but a report."""
        events = [json.loads(one["message"])["message"]
                  for one in self.browser.get_log("performance")]
        asked = [one["params"]["request"]["url"] for one in events
                 if one["method"] == "Network.requestWillBeSent"
                 and one["params"]["documentURL"].startswith("file:")]
        return [*self.browser.get_log("browser"),
                *(url for url in asked if not re.fullmatch(r"file:.*\.html|data:,", url))]


def nanoseconds(text):
    """Reads the first time in the text, or 0."""
    match = re.search(r"(−?)([\d,.]+) (s|ms|µs|ns)\b", text)
    if not match:
        return 0
    return float(match[2].replace(",", "")) * _UNITS[match[3]] * (-1 if match[1] else 1)


class Folded:
    """The figures of folded stacks."""

    def __init__(self, text, thread=None):
        self.stacks = Counter()
        for line in text.splitlines():
            names, weight = line.rsplit(" ", 1)
            owner, *frames = names.split(";")
            if thread in (None, owner):
                self.stacks[tuple(frames)] += int(weight)

    def weight(self, test=lambda frames: True):
        return sum(weight for frames, weight in self.stacks.items() if test(frames))

    def own(self, name):
        return self.weight(lambda frames: frames[-1] == name)

    def total(self, name):
        return self.weight(lambda frames: name in frames)

    def calls(self, caller, callee):
        return self.weight(lambda frames: (caller, callee) in zip(frames, frames[1:]))

    def under(self, path):
        return self.weight(lambda frames: frames[:len(path)] == tuple(path))
