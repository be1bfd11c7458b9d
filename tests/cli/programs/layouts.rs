// Prints where its own fields lie: "TYPE SIZE ALIGNMENT PATH=OFFSET...".
#![allow(dead_code)]
use std::mem::{align_of, size_of};

struct Free { a: u8, b: u64, c: u16, d: u8 }
#[repr(C)]
struct Fixed { a: u8, b: u64, c: u16 }
#[repr(C, packed)]
struct Tight { a: u8, b: u32 }
#[repr(align(64))]
struct Wide { a: u32 }
enum Shape { Dot, Line(u8, u32), Box { wide: u64, tall: u16 } }
enum Maybe { Nothing, Just(&'static u64) }
#[repr(i8)]
enum Signed { Low = -3, High = 100 }

fn offset<T, F>(whole: &T, part: *const F) -> usize {
    part as usize - whole as *const T as usize
}

fn show<T>(name: &str, _: &T, offsets: &[(&str, usize)]) {
    print!("layouts::{} {} {}", name, size_of::<T>(), align_of::<T>());
    for (path, offset) in offsets {
        print!(" {}={}", path, offset);
    }
    println!();
}

macro_rules! show_struct {
    ($name:ident { $($field:ident),* }) => {
        let value = $name { $($field: 0),* };
        show(stringify!($name), &value,
             &[$((stringify!($field), offset(&value, std::ptr::addr_of!(value.$field)))),*]);
    };
}

fn main() {
    show_struct!(Free { a, b, c, d });
    show_struct!(Fixed { a, b, c });
    show_struct!(Tight { a, b });
    show_struct!(Wide { a });
    for shape in &[Shape::Line(1, 2), Shape::Box { wide: 1, tall: 2 }] {
        match shape {
            Shape::Line(a, b) => {
                show("Shape", shape, &[("Line.__0", offset(shape, a)), ("Line.__1", offset(shape, b))])
            }
            Shape::Box { wide, tall } => {
                show("Shape", shape, &[("Box.wide", offset(shape, wide)), ("Box.tall", offset(shape, tall))])
            }
            Shape::Dot => {}
        }
    }
    show("Maybe", &Maybe::Just(&1), &[]);
    show("Signed", &Signed::Low, &[]);
}
