//! What a warp's threads may do once they are known to run together.

use core::arch::asm;
use core::mem::MaybeUninit;

/// Proof that all 32 threads of a warp are here. It holds until they come to a branch that may part them.
#[derive(Clone, Copy)]
pub struct Converged(());

/// Runs `$access` with the instruction's type and operands for so many bytes.
macro_rules! by_size {
    ($bytes:expr, $access:ident) => {
        match $bytes {
            1 => $access!(u8, "u8 ", "{1}", reg16, a),
            2 => $access!(u16, "b16 ", "{1}", reg16, a),
            4 => $access!(u32, "b32 ", "{1}", reg32, a),
            8 => $access!(u32, "v2.b32 ", "{{{1}, {2}}}", reg32, a b),
            _ => $access!(u32, "v4.b32 ", "{{{1}, {2}, {3}, {4}}}", reg32, a b c d),
        }
    };
}

impl Converged {
    /// There is one if the whole warp makes this call at once, and with one value.
    #[inline(always)]
    pub fn if_all_have(value: usize) -> Option<Self> {
        let agreeing: u32;
        // SAFETY: it waits only for the threads that are already here.
        unsafe {
            asm!(
                "{{ .reg .b32 %here; activemask.b32 %here; match.all.sync.b64 {}, {}, %here; }}",
                out(reg32) agreeing,
                in(reg64) value,
                options(nomem, nostack)
            )
        };
        (agreeing == u32::MAX).then_some(Self(()))
    }

    /// Orders the warp's accesses to memory. fft-ptx knows it by its register, and leaves it as it is.
    #[inline(always)]
    pub fn barrier(self) {
        // SAFETY: all threads are here.
        unsafe {
            asm!("{{ .reg .b32 %converged; mov.b32 %converged, -1; bar.warp.sync %converged; }}", options(nostack))
        }
    }

    /// Reads any bits from shared memory.
    ///
    /// # Safety
    /// The items have 1, 2, 4, 8 or 16 bytes in all, and `address` is a multiple of that in the block's shared memory.
    #[inline(always)]
    pub unsafe fn read<T>(self, address: u32, items: &mut [MaybeUninit<T>]) {
        macro_rules! load {
            ($word:ty, $type:literal, $operands:literal, $class:ident, $($name:ident)*) => {{
                $(let $name: MaybeUninit<$word>;)*
                asm!(concat!("ld.shared.", $type, $operands, ", [{0}];"), in(reg32) address, $(out($class) $name,)* options(nostack));
                items.as_mut_ptr().cast::<[MaybeUninit<$word>; _]>().write_unaligned([$($name),*]);
            }};
        }
        // SAFETY: the caller's duty.
        unsafe { by_size!(size_of_val(items), load) }
    }

    /// Writes items with their padding, which may have no value.
    ///
    /// # Safety
    /// As for [`Self::read`].
    #[inline(always)]
    pub unsafe fn write<T>(self, address: u32, items: &[T]) {
        macro_rules! store {
            ($word:ty, $type:literal, $operands:literal, $class:ident, $($name:ident)*) => {{
                let [$($name),*] = items.as_ptr().cast::<[MaybeUninit<$word>; _]>().read_unaligned();
                asm!(concat!("st.shared.", $type, "[{0}], ", $operands, ";"), in(reg32) address, $(in($class) $name,)* options(nostack));
            }};
        }
        // SAFETY: the caller's duty.
        unsafe { by_size!(size_of_val(items), store) }
    }
}
