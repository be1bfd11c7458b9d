// Enums with a tag and with a niche, in little debug info.
#![no_std]

pub enum Shape { Dot, Circle(f32), Box { wide: u8, high: u64 } }

#[no_mangle]
pub extern "Rust" fn main(shape: &Shape, next: Option<&u8>) -> u8 {
    match (shape, next) {
        (Shape::Box { wide, .. }, _) => *wide,
        (_, Some(next)) => *next,
        _ => 0,
    }
}
