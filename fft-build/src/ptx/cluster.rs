//! Keeps a block whose threads have all panicked from leaving while its cluster still writes to it, which would ruin
//! the context. Kernels that cannot panic have none of this code.
//!
//! Blocks write to each other only between two cluster barriers, with none of the user's code in between. After the
//! first of the two, each running thread leaves a mark in every block. The last thread of a block to panic stays as
//! its *keeper*: it joins each pair of barriers, and leaves after a pair that brought no mark.

/// Clusters need a newer target than rustc was given.
pub const HEADER: &str = ".version 8.0\n.target sm_90\n.address_size 64\n";

/// The number of the block's threads that have panicked, and the mark.
pub const DECLARATION: &str = ".shared .align 4 .u32 fft_kernel_keeper[2];\n";

/// A barrier of the block must follow.
pub const START: &str = "st.shared.u32 [fft_kernel_keeper], 0;";

/// How fft-device spells the end of the first barrier of a pair.
const FIRST_WAIT: &str = "barrier.cluster.wait.acquire;";

/// fft-device leaves the fence of the second barrier to one warp, which may have panicked here.
const ONE_FENCE: &str = "@%first_warp fence";

/// What a thread that has panicked does before it exits.
pub const KEEP: &str = "{ .reg .b32 %word, %threads; .reg .pred %leave;
\tatom.shared.add.u32 %word, [fft_kernel_keeper], 1; add.u32 %word, %word, 1;
\tmov.u32 %threads, %ntid.x; setp.ne.u32 %leave, %word, %threads;
$L__keep:
\t@%leave exit;
\tst.volatile.shared.u32 [fft_kernel_keeper+4], 0;
\tbarrier.cluster.arrive; barrier.cluster.wait; barrier.cluster.arrive; barrier.cluster.wait;
\tld.volatile.shared.u32 %word, [fft_kernel_keeper+4]; setp.eq.u32 %leave, %word, 0;
\tbra $L__keep; }";

/// The function with its marks. One thread of each warp leaves them for the others.
pub fn with_marks(function: &str, blocks: usize) -> String {
    let mark = |block| {
        format!(
            "\tmapa.shared::cluster.u32 %to, %mark, {block}; @%first st.relaxed.cluster.shared::cluster.u32 [%to+4], 1;\n"
        )
    };
    let marks: String = (0..blocks).map(mark).collect();
    let marked = format!(
        "{FIRST_WAIT}\n\t{{ .reg .b32 %mark, %to, %before; .reg .pred %first; mov.u32 %mark, fft_kernel_keeper;\n\
         \tactivemask.b32 %to; mov.u32 %before, %lanemask_lt; and.b32 %before, %before, %to; setp.eq.u32 %first, %before, 0;\n\
         {marks}\t}}"
    );
    function.replace(FIRST_WAIT, &marked).replace(ONE_FENCE, "fence")
}
