//! Prints the frames of addresses. bindgen can write the declarations from dverg/dverg.h.
//!
//!     rustc symbolize.rs && ./symbolize FILE ADDRESS...
use std::ffi::{c_void, CStr, CString};
use std::mem::size_of;
use std::os::raw::c_char;
use std::ptr::{null, null_mut};

type Handle = *mut c_void;

#[repr(C)]
struct Text(*const u8, usize);

// The struct may have more fields: the library writes as many as this size holds.
#[repr(C)]
struct Frame {
    function: Text,
    file: Text,
    declaration_file: Text,
    line: u32,
    column: u32,
    discriminator: u32,
    declaration_line: u32,
    index: u32,
    inlined: bool,
}

#[repr(C)]
struct Cursor(usize, usize);

#[link(name = "dverg")]
extern "C" {
    fn dverg_error_message(error: Handle) -> *const c_char;
    fn dverg_error_free(error: Handle);
    fn dverg_module_open(
        path: *const c_char,
        options: *const c_void,
        options_size: usize,
        module: *mut Handle,
    ) -> Handle;
    fn dverg_module_free(module: Handle);
    fn dverg_symbolize(
        module: Handle,
        addresses: *const u64,
        count: usize,
        options: *const c_void,
        options_size: usize,
        locations: *mut Handle,
    ) -> Handle;
    fn dverg_locations_frames(
        locations: Handle,
        cursor: *mut Cursor,
        frames: *mut Frame,
        frame_size: usize,
        capacity: usize,
        count: *mut usize,
    ) -> Handle;
    fn dverg_locations_free(locations: Handle);
}

unsafe fn check(error: Handle) -> Result<(), String> {
    if error.is_null() {
        return Ok(());
    }
    let message = CStr::from_ptr(dverg_error_message(error))
        .to_string_lossy()
        .into_owned();
    dverg_error_free(error);
    Err(message)
}

unsafe fn show(text: &Text) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(std::slice::from_raw_parts(text.0, text.1))
}

unsafe fn print_frames(path: &CStr, addresses: &[u64]) -> Result<(), String> {
    let (mut module, mut locations) = (null_mut(), null_mut());
    check(dverg_module_open(path.as_ptr(), null(), 0, &mut module))?;
    let (first, total) = (addresses.as_ptr(), addresses.len());
    let error = dverg_symbolize(module, first, total, null(), 0, &mut locations);
    dverg_module_free(module); // the answers keep it alive
    check(error)?;

    let mut frames = Vec::<Frame>::with_capacity(256);
    let (mut cursor, mut count) = (Cursor(0, 0), 0);
    while cursor.0 < total {
        let (buffer, size) = (frames.as_mut_ptr(), size_of::<Frame>());
        let error = dverg_locations_frames(locations, &mut cursor, buffer, size, 256, &mut count);
        check(error)?;
        frames.set_len(count);
        for frame in &frames {
            let address = addresses[frame.index as usize];
            let (function, file) = (show(&frame.function), show(&frame.file));
            println!("{:#x} {} {}:{}", address, function, file, frame.line);
        }
    }
    dverg_locations_free(locations);
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut words = std::env::args().skip(1);
    let path = CString::new(words.next().ok_or("usage: symbolize FILE ADDRESS...")?)?;
    let parse = |word: String| u64::from_str_radix(word.trim_start_matches("0x"), 16);
    let addresses = words.map(parse).collect::<Result<Vec<_>, _>>()?;
    Ok(unsafe { print_frames(&path, &addresses) }?)
}
