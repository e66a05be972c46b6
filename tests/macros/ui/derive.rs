use kernelsmith::Element;

#[derive(Clone, Copy, Element)]
struct Unordered {
    x: f32,
}

#[derive(Clone, Copy, Element)]
#[repr(C, packed)]
struct Packed {
    x: f32,
}

#[derive(Clone, Copy, Element)]
#[repr(C)]
struct Unnamed(f32);

#[derive(Clone, Copy, Element)]
#[repr(C)]
enum Choice {
    Only,
}

#[derive(Clone, Copy, Element)]
#[repr(C)]
struct Generic<T> {
    x: T,
}

#[derive(Clone, Copy, Element)]
#[repr(C)]
struct Keyword {
    long: f32,
}

#[derive(Clone, Copy, Element)]
#[repr(C)]
struct Length {
    x: usize,
}

#[derive(Clone, Copy, Element)]
#[repr(C)]
struct Foreign {
    x: std::net::Ipv4Addr,
}

fn main() {}
