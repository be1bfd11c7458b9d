// What Rust has and C lacks.
#![allow(dead_code)]
use std::collections::HashMap;
use std::marker::PhantomData;

pub enum Shape { Dot, Circle(f32), Box { wide: u8, high: u64 } }
#[repr(u8)]
pub enum Sign { Plus, Minus = 200 }
#[repr(packed)]
pub struct Tight(u8, u64);
#[repr(align(64))]
pub struct Line;

pub struct Everything {
    small: u8,
    shape: Shape,
    int: i128,
    niche: Option<Box<Everything>>,
    twins: Option<Box<[Everything; 2]>>,
    nothing: (),
    marker: PhantomData<u64>,
    line: Line,
    tight: Tight,
    sign: Sign,
    call: fn([u8; 3]) -> (u8, char),
    map: HashMap<String, Vec<&'static str>>,
    never: Result<u16, std::convert::Infallible>,
}

#[no_mangle]
pub fn consume(_: Everything) {}
