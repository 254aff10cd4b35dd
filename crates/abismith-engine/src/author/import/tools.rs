//! The conda-forge packages that stand for Alpine's packages and for JLLs that run on the build machine.

/// Every script in BinaryBuilder's mode has these programs, or a compiler and C library for the build machine.
const PRESENT: &str = "autoconf automake bash bc binutils bison bsd-compat-headers build-base bzip2 cmake coreutils diffutils file findutils \
    flex flex-dev g++ gawk gcc gettext gettext-dev git grep libtool linux-headers m4 make meson musl-dev ninja patch \
    patchelf perl pkgconf pkgconfig python3 rsync sed tar unzip xz zip zstd";
/// conda-forge has these under the same name.
const SAME_NAME: &str = "autoconf-archive curl doxygen gperf graphviz groff help2man intltool librsvg libxslt nasm ncurses nodejs \
    p7zip re2c ruby sassc sqlite swig tcsh texinfo";
const RENAMED: [(&str, &[&str]); 25] = [
    ("apache-ant", &["ant"]),
    ("glib", &["glib"]),
    ("glib-dev", &["glib"]),
    ("gtk+3.0", &["gtk3"]),
    ("gtk-update-icon-cache", &["gtk3"]),
    ("libxml2-utils", &["libxml2"]),
    ("libxslt-dev", &["libxslt"]),
    ("npm", &["nodejs"]),
    ("openjdk17", &["openjdk=17"]),
    ("openjdk17-jdk", &["openjdk=17"]),
    ("openssh-client", &["openssh"]),
    ("orc-compiler", &["gstreamer-orc"]),
    ("perl-xml-parser", &["perl-xml-parser"]),
    ("py3-jinja2", &["python", "jinja2"]),
    ("py3-mako", &["python", "mako"]),
    ("py3-numpy", &["python", "numpy"]),
    ("py3-packaging", &["python", "packaging"]),
    ("py3-pip", &["python", "pip"]),
    ("py3-ruamel.yaml", &["python", "ruamel.yaml"]),
    ("py3-setuptools", &["python", "setuptools"]),
    ("py3-yaml", &["python", "pyyaml"]),
    ("python3-dev", &["python"]),
    ("ruby-full", &["ruby"]),
    ("tcl", &["tk"]),
    ("xslt", &["libxslt"]),
];

/// What to list in `tools` for a package, which may be nothing. `None` if no equivalent is known.
pub(super) fn conda_packages(package: &str) -> Option<Vec<&'static str>> {
    let find = |list: &'static str| list.split_whitespace().find(|name| name.eq_ignore_ascii_case(package));
    let renamed = RENAMED.iter().find(|(name, _)| name.eq_ignore_ascii_case(package)).map(|(_, it)| it.to_vec());
    find(PRESENT).map(|_| Vec::new()).or_else(|| find(SAME_NAME).map(|name| vec![name])).or(renamed)
}
