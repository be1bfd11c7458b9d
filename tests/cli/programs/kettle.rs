#![no_std]
#![no_main]

pub mod kitchen {
    pub struct Kettle(pub u32);

    impl Kettle {
        #[inline(always)]
        pub fn heat(&self) -> u32 {
            unsafe { core::arch::asm!("nop", ".long 0x5ca1ab01") }; // @mark
            self.0.wrapping_mul(3)
        }
    }

    #[inline(never)]
    pub fn boil(kettle: &Kettle) -> u32 {
        kettle.heat().wrapping_add(1) // @heat
    }
}

#[no_mangle]
pub extern "C" fn main(argc: u32) -> u32 {
    kitchen::boil(&kitchen::Kettle(argc))
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
