// Searches text and parses Rust for half a second, so that both libraries are linked and run.
extern crate proc_macro;
extern crate regex;
extern crate syn;

use std::time::{Duration, Instant};

fn main() {
    let source = include_str!("search.rs");
    let start = Instant::now();
    let mut found = 0;
    while start.elapsed() < Duration::from_millis(500) {
        let call = regex::Regex::new(r"(\w+)::(\w+)\(").unwrap();
        found += call.captures_iter(source).count();
        found += syn::parse_file(source).unwrap().items.len();
    }
    println!("{found}");
}
