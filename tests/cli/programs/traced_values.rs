// Each function is called with values that test_trace_values.py knows.

#[inline(never)]
fn greet(word: &str, owned: &String, count: Option<u32>) {
    drop((word, owned, count));
}

fn main() {
    greet(&"héllo world"[..6], &String::from("a\0b"), Some(3));
    greet("", &String::new(), None);
}
