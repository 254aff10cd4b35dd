# Calls what most recipes call.
using BinaryBuilder, Pkg

platforms = expand_gfortran_versions(expand_cxxstring_abis(supported_platforms(; exclude = Sys.iswindows)))
filter!(platform -> arch(platform) != "i686" && libc(platform) != "musl", platforms)
sources = [ArchiveSource("a", "0"), GitSource("a", "0"), FileSource("a", "0")]
products = [LibraryProduct(["a", "b"], :a), LibraryProduct("a", :a), ExecutableProduct("a", :a), FileProduct("a", :a)]
dependencies = [
    Dependency(PackageSpec(; name = "A_jll", uuid = "00000000-0000-0000-0000-000000000001"); compat = "1.2", platforms),
    BuildDependency(PackageSpec(; name = "A_jll", version = "1.2.3")),
    HostBuildDependency("A_jll"),
]
build_tarballs(ARGS, "A", v"1.2.3", sources, raw"true", platforms, products, dependencies; julia_compat = "1.6", preferred_gcc_version = v"8")
