// Each function is called with values that test_trace_values.py knows.
use std::hint::black_box;

#[inline(never)]
fn greet(word: &str, owned: &String, count: Option<u32>) {
    black_box((word, owned, count));
}

fn main() {
    greet(&"héllo world"[..6], &String::from("a\0b"), Some(3));
    greet("", &String::new(), None);
}
