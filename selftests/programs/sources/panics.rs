// SPDX-License-Identifier: GPL-2.0
struct Guard(u32);

impl Drop for Guard {
    #[inline(never)]
    fn drop(&mut self) {
        println!("dropped {}", self.0);
    }
}

#[inline(never)]
fn descend(level: u32) -> u32 {
    let _guard = Guard(level);
    if level == 3 {
        panic!("bottom");
    }
    descend(level + 1) + 1
}

fn main() {
    let start = std::env::args().count() as u32;
    println!("{}", std::panic::catch_unwind(|| descend(start)).is_err());
}
