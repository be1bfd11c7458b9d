// Prints "TYPE|MEMBER|OFFSET" and "TYPE||SIZE", as the compiler has them.
#![allow(dead_code)]

enum Load {
    Empty,
    Bulk(u64),
    Boxes { count: u16 },
}

struct Barge {
    flag: u8,
    load: Load,
    crew: u32,
}

fn offset<A, B>(whole: &A, part: &B) -> usize {
    part as *const B as usize - whole as *const A as usize
}

fn main() {
    let barge = Barge { flag: 1, load: Load::Bulk(2), crew: 3 };
    println!("struct cargo_hold::Barge||{}", std::mem::size_of::<Barge>());
    println!("struct cargo_hold::Barge|flag|{}", offset(&barge, &barge.flag));
    println!("struct cargo_hold::Barge|crew|{}", offset(&barge, &barge.crew));
    println!("struct cargo_hold::Load||{}", std::mem::size_of::<Load>());
    if let Load::Bulk(tons) = &barge.load {
        println!("struct cargo_hold::Load::Bulk|__0|{}", offset(&barge.load, tons));
    }
}
