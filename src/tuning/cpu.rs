//! Tells one model of CPU from another.

use crate::digest::Kernels;

/// The model and the kernels that it can run, in printable ASCII without quotes.
pub fn identity() -> String {
    let mut model = model();
    model.retain(|letter| matches!(letter, ' '..='~') && !matches!(letter, '"' | '\\'));
    format!("{} ({})", model.trim(), Kernels::names().join(" "))
}

#[cfg(target_arch = "x86_64")]
fn model() -> String {
    use std::arch::x86_64::__cpuid;
    const BRAND_LEAVES: [u32; 3] = [0x8000_0002, 0x8000_0003, 0x8000_0004];
    let words = BRAND_LEAVES.map(__cpuid).map(|leaf| [leaf.eax, leaf.ebx, leaf.ecx, leaf.edx]);
    let brand: Vec<_> = words.as_flattened().iter().flat_map(|word| word.to_le_bytes()).collect();
    let brand = String::from_utf8_lossy(&brand);
    // Virtual machines give many models one brand, so the family and model numbers count too.
    format!("{}, cpuid {:x}", brand.trim_matches([' ', '\0']), __cpuid(1).eax)
}

/// Linux gives an ARM core's maker and part number. Elsewhere only the architecture is known.
#[cfg(not(target_arch = "x86_64"))]
fn model() -> String {
    let midr = std::fs::read_to_string("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1");
    format!("{} {}", std::env::consts::ARCH, midr.unwrap_or_default())
}
