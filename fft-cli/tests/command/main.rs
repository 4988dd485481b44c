//! The command, run as a user runs it, in a folder of its own.

#[cfg(unix)]
mod outputs;

use std::ffi::OsStr;
use std::process::Command;

use fft_files::npy::{self, Reader};
use fft_oracle::{Complex64, Precision, Transform, narrow, relative_error, widen};
use num_complex::Complex;
use tempfile::TempDir;

const PROGRAM: &str = env!("CARGO_BIN_EXE_fft-kernel");

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.0)
            .env("FFT_KERNEL_CACHE_DIR", self.path("cache"))
            .env("FFT_KERNEL_RUST_SRC", self.path("absent"));
        command
    }

    /// What it prints, or its error. In `arguments`, `~` is a space within one.
    fn run(&self, arguments: &str) -> Result<String, String> {
        let arguments = arguments.split(' ').map(|argument| argument.replace('~', " "));
        let output = self.command(PROGRAM).args(arguments).output().unwrap();
        let [printed, error] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        if output.status.success() { Ok(printed) } else { Err(error) }
    }

    #[track_caller]
    fn refuses(&self, arguments: &str, cause: &str) {
        std::fs::write(self.path("out"), "as it was").unwrap();
        let error = self.run(arguments).unwrap_err();
        assert!(error.contains(cause), "{error}");
        assert_eq!(std::fs::read(self.path("out")).unwrap(), b"as it was");
    }

    /// Checks the shape, whether it is complex and in `f32`, and the items.
    #[track_caller]
    fn transforms(&self, options: &str, shape: &[usize], kind: [bool; 2], expected: &[Complex64]) {
        self.run(&format!("transform in out {options}")).unwrap();
        let file = Reader::open(&self.path("out")).unwrap();
        assert_eq!((&file.shape[..], [file.is_complex, file.is_single]), (shape, kind));
        let error = relative_error(&file.items(|[re, im]| Complex64::new(re, im)).unwrap(), expected);
        assert!(error < if kind[1] { 3e-7 } else { 1e-15 }, "{error:e}");
    }
}

#[test]
fn a_transform_has_numpys_defaults_types_and_sizes() {
    let folder = Folder::new();
    let numbers = |parts: &[(f64, f64)]| Vec::from_iter(parts.iter().map(|&(re, im)| Complex64::new(re, im)));
    npy::write(&folder.path("in"), &[2, 3], "i2", &[1_i16, 2, 3, 4, 5, 6]).unwrap();
    folder.transforms(
        "--ty r2c --axes 0,-1",
        &[2, 2],
        [true, false],
        &numbers(&[(21.0, 0.0), (-3.0, 3_f64.sqrt()), (-9.0, 0.0), (0.0, 0.0)]),
    );
    folder.transforms("--ty c2c --size 2", &[2, 2], [true, false], &widen(&[3.0, -1.0, 9.0, -1.0]));
    folder.transforms(
        "--ty r2c --size 1,4 --norm forward",
        &[1, 3],
        [true, false],
        &numbers(&[(1.5, 0.0), (-0.5, -0.5), (0.5, 0.0)]),
    );
    folder.transforms("--ty dct1", &[2, 3], [false, false], &widen(&[8.0, -2.0, 0.0, 20.0, -2.0, 0.0]));

    let bins = Transform::C2r.random_rows(100, 3, Precision::F32, 1);
    npy::write(&folder.path("in"), &[3, 51], "c8", &narrow::<Complex<f32>>(&bins)).unwrap();
    folder.transforms("--ty c2r", &[3, 100], [false, true], &Transform::C2r.apply(100, &bins));
    folder.transforms("--ty c2r --size 101", &[3, 101], [false, true], &Transform::C2r.apply(101, &bins));
    folder.transforms("--ty c2c --dir inverse", &[3, 51], [true, true], &Transform::Inverse.apply(51, &bins));
    folder.transforms("--ty dst1 --size 1", &[3, 1], [true, true], &[0, 51, 102].map(|first| 2.0 * bins[first]));
}

#[test]
fn several_devices_share_a_transform() {
    let folder = Folder::new();
    let signal = Transform::R2c.random_rows(30, 7 * 5, Precision::F32, 1);
    npy::write(&folder.path("in"), &[7, 5, 30], "f4", &narrow::<f32>(&signal)).unwrap();
    let expected = Transform::R2c.apply_to_tiles(Precision::F32, &[7, 5, 30], &signal);
    folder.transforms("--ty r2c --axes 0,1,2 --devices cpu,cpu,cpu", &[7, 5, 16], [true, true], &expected);
    folder.refuses("transform in out --devices cpu,cpu", "with all of them in `--axes`");
    folder.refuses("transform in out --axes 0,1,2 --devices cpu,gpu", "cannot open the device `gpu`");

    let text = folder.run("explain --shape 64x64x64 --ranks 4 --pencils --transposed").unwrap();
    assert!(
        text.contains("rank 3: from [32..64, 32..64, 0..64] to [0..64, 32..64, 32..64]; sends 524288 bytes"),
        "{text}"
    );
    assert!(text.contains("1 × c2c forward of [32, 64, 32] along [1]\n  64 (radices"), "{text}");
}

#[test]
fn a_failed_transform_names_its_cause_and_leaves_the_output() {
    let folder = Folder::new();
    npy::write(&folder.path("in"), &[2, 1], "c8", &[0_f32; 4]).unwrap();
    for (options, cause) in [
        ("--ty r2c", "is complex"),
        ("--ty c2r", "needs `--size`"),
        ("--ty c2r --size 4 --dir forward", "c2r is an inverse transform"),
        ("--ty c2c --axes -3", "no axis -3 in an array of 2"),
        ("--ty c2c --axes 0,1 --size 4", "`--size` has 1 lengths"),
        ("--ty c2c --size 0", "a size is 1 or more"),
        ("--ty c2c --size 10000000000000", "need 160000000000016 bytes"),
        ("--ty dct1", "a length of 2 or more"),
    ] {
        folder.refuses(&format!("transform in out {options}"), cause);
    }
    folder.refuses("transform out out --ty c2c", "is the input");
}

#[test]
fn cases_are_read_as_spreadsheets_save_them() {
    let folder = Folder::new();
    let precompile = |bytes: &[u8]| {
        std::fs::write(folder.path("cases"), bytes).map(|()| folder.run("precompile cases out --sm 80")).unwrap()
    };
    let expected = "sm_75: r2c forward of [4, 60] along [1], in f64\nsm_90: r2c forward of [4, 60] along [1], in f64\n\
                    sm_80: c2c forward of [64] along [0], in place, in f32\n";
    let plain = "shape,ty,axes,precision,in_place,sm\n4x60,r2c,-1,f64,,\"75,90\"\n64,,,,yes,\n";
    let saved = "\u{feff}Our cases;;\r\n\r\nSize; Type ;Axes;Precision;In place;SM;Notes;\r\n4 × 60;R2C;−1,00;double;FALSE;sm_75, sm_90;a, b\r\n;;\r\n64,00;;;;TRUE";
    let wide = Vec::from_iter(saved.replace(';', "\t").encode_utf16().flat_map(u16::to_le_bytes));
    let windows_1252 = b"Gr\xF6\xDFen\nshape,ty,axes,precision,in_place,sm,notes\n4x60,r2c,1,f64,,75 90,\"5\"\" \xB5s,\nor so\"\n64,,,,yes,";
    for bytes in [plain.as_bytes(), saved.as_bytes(), &wide, windows_1252] {
        assert_eq!(precompile(bytes).as_deref(), Ok(expected));
        // SAFETY: it is this project's own.
        let database = unsafe { fft_host::Database::from_bytes(&std::fs::read(folder.path("out")).unwrap()) };
        assert_eq!(database.unwrap().contents().count(), 3);
    }
    for (text, cause) in [
        ("shape,ty\n\n\n64,c2x", "row 4, column 2 (ty): `c2x` is not one of c2c"),
        ("shape\n\"1,024\"", "row 2, column 1 (shape): `1,024` is no shape"),
        ("shape,axes\n4x4,0,1", "row 2, column 3 (no name)"),
        ("shape,sm\n64,70", "row 2, column 2 (sm)"),
        ("shape,precison\n64,f64", "row 1, column 2: `precison` is not one of"),
        ("shape,axes\n64,1", "row 2: there is no axis 1"),
        ("64,c2c", "no row is a header"),
        ("shape\n", "no case"),
        ("shape,notes\n64,\"small\n128,large\n", "row 2, column 2: its quote is not closed"),
        ("shape,notes\n64,\"small\n128,\"large\"\n256,", "row 2, column 2: its quote is not closed"),
        ("\"Our cases\nshape\n64", "row 1, column 1: its quote is not closed"),
        ("s\0h\0a\0p\0e\0", "save it as CSV in UTF-8"),
        // Only compiling row 2 would find its fault, so these show that later rows are checked before that.
        ("shape,ty\n4294967311,c2c\n64,c2x", "row 3, column 2 (ty)"),
        ("shape,ty\n4294967311,c2c\n1,dct1", "row 3: "),
        ("shape,ty\n4294967311,c2c", "row 2: "),
    ] {
        std::fs::write(folder.path("cases"), text).unwrap();
        folder.refuses("precompile cases out", cause);
    }
    assert!(precompile(b"shape\n4\xD760").unwrap_err().contains("(shape): `4\u{FFFD}60` is not UTF-8"));
}

#[test]
fn tuning_is_remembered_by_the_next_process() {
    let folder = Folder::new();
    // The candidates after the four of `ept` depend on which of those wins.
    let report = folder.run("tune --shape 4x1024 --axes 1 --budget 1000").unwrap();
    assert!((5..=6).any(|all| report.contains(&format!("\n{all} of {all} candidates"))), "{report}");
    assert!(folder.run("tune --shape 4x1024 --axes -1").unwrap().contains("in the tuning cache already"));
    assert!(folder.run("tune --shape 4x1024 --axes 1 --again --budget 0").unwrap().contains("2 of 7 candidates"));
    folder.refuses("tune --shape 64 --budget inf", "a number from 0 up");
}

#[test]
fn explain_shows_a_kernel_and_a_plan() {
    let folder = Folder::new();
    let kernel = folder.run("explain size=256,dir=forward,ept=16 --picture stages.svg").unwrap();
    assert!(kernel.contains("radices: [16, 16]") && kernel.contains("none") && !kernel.contains("-way"), "{kernel}");
    assert!(std::fs::read_to_string(folder.path("stages.svg")).unwrap().contains("bank conflicts: none"));
    assert!(folder.run("explain size=257,dir=forward").unwrap().contains("-way"), "Rader's permutation has conflicts");
    assert!(folder.run("explain --shape 1048576 --sm 80").unwrap().contains("pass 2: size = 1024"));
    folder.refuses("explain sise=512", "it is called `size`");
    folder.refuses("explain --shape 281474976710656", "too long to split into four passes");
    folder.refuses("explain --shape 4294967311", "has a large prime factor");
}

#[test]
fn explain_takes_options_as_the_attribute_does() {
    let folder = Folder::new();
    let plain = |ept| folder.run(&format!("explain size=4096,dir=forward,ept={ept}")).unwrap();
    let expected = plain(16);
    for size in ["1~<<~12", "4_096", "0x1000", "4096usize", "2~*~(1024~+~1024)"] {
        assert_eq!(folder.run(&format!("explain size~=~{size},~dir~=~forward,~ept~=~16,")).as_ref(), Ok(&expected));
    }
    assert_eq!(folder.run("explain #[fft_kernel(size=4096,dir=forward,ept=[16,~8])]"), Ok(expected + "\n" + &plain(8)));
    let several = folder.run("explain tile(size=[64,~1<<5]),row(size=100,dir=inverse),dir=forward").unwrap();
    assert!(
        ["size = [64, 32], dir = forward", "transpose", "size = 100, dir = inverse"]
            .iter()
            .all(|part| several.contains(part))
    );
    folder.refuses("explain size~512", "options are `name = value`");
}

#[test]
fn an_unknown_architecture_takes_the_nearest_known_one() {
    let folder = Folder::new();
    let explain = |sm| folder.run(&format!("explain --shape 32768 --sm {sm}")).unwrap();
    assert_eq!(explain("103").replace("sm_103", "sm_100"), explain("100"));
    assert_eq!(explain("sm_121").replace("sm_121", "sm_120"), explain("120"));
    assert!(folder.run("explain size=16384,dir=forward,sm=121").is_ok());
    folder.refuses("explain --shape 64 --sm 70", "`70` is no architecture from 75 up");

    std::fs::write(folder.path("cases"), "shape,sm\n64,121\n64,").unwrap();
    let listed = folder.run("precompile cases out --sm sm103").unwrap();
    assert!(listed.starts_with("sm_121: ") && listed.contains("\nsm_103: "), "{listed}");
}

#[test]
fn the_device_may_act_as_an_architecture() {
    let folder = Folder::new();
    let mut command = folder.command(PROGRAM);
    command.env("FFT_KERNEL_DEVICE", "cpu:sm75").args(["tune", "--shape", "65536", "--budget", "0"]);
    let report = String::from_utf8(command.output().unwrap().stdout).unwrap();
    assert!(report.contains("on cpu:sm75") && report.contains("passes: 2"), "{report}");
}

#[test]
fn doctor_says_how_to_get_what_is_missing() {
    let report = Folder::new().run("doctor").unwrap();
    assert!(
        report.contains("ok       cpu runs a transform") && report.contains("rustup component add rust-src"),
        "{report}"
    );
}
