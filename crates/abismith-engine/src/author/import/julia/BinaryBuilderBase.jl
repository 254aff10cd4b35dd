"Stands in for BinaryBuilderBase. Its constructors only keep their arguments."
module BinaryBuilderBase

using Base.BinaryPlatforms
import Pkg
using Pkg: PackageSpec

export AbstractPlatform, Platform, HostPlatform, AnyPlatform, arch, os, libc, call_abi, tags, triplet, wordsize, nbits,
    libgfortran_version, libstdcxx_version, cxxstring_abi, os_version, platforms_match, platform_name, platform_dlext,
    platform_exeext, proc_family, march, sanitize, aatriplet, supported_platforms, expand_cxxstring_abis,
    expand_gfortran_versions, expand_microarchitectures, get_addable_spec,
    AbstractSource, ArchiveSource, FileSource, GitSource, DirectorySource,
    Product, LibraryProduct, FrameworkProduct, ExecutableProduct, FileProduct,
    AbstractDependency, Dependency, RuntimeDependency, BuildDependency, HostBuildDependency

struct AnyPlatform <: AbstractPlatform end
Base.BinaryPlatforms.tags(::AnyPlatform)::Dict{String,String} = Dict("arch" => "any", "os" => "any")
Base.BinaryPlatforms.triplet(::AnyPlatform)::String = "any"
Base.BinaryPlatforms.platforms_match(::AnyPlatform, ::AbstractPlatform)::Bool = true
Base.BinaryPlatforms.platforms_match(::AbstractPlatform, ::AnyPlatform)::Bool = true
Base.BinaryPlatforms.platforms_match(::AnyPlatform, ::AnyPlatform)::Bool = true

const default_host_platform = Platform("x86_64", "linux"; libc = "musl", cxxstring_abi = "cxx11")

nbits(platform::AbstractPlatform)::Int = wordsize(platform)
march(platform::AbstractPlatform; default::Any = nothing)::Any = get(tags(platform), "march", default)
sanitize(platform::AbstractPlatform; default::Any = nothing)::Any = get(tags(platform), "sanitize", default)
platform_exeext(platform::AbstractPlatform)::String = Sys.iswindows(platform) ? ".exe" : ""
parse_platform(text::AbstractString)::AbstractPlatform = text == "any" ? AnyPlatform() : parse(Platform, text)

function proc_family(platform::AbstractPlatform)::String
    cpu = arch(platform)
    return cpu in ("x86_64", "i686") ? "intel" : cpu == "powerpc64le" ? "power" : cpu == "riscv64" ? "riscv" : "arm"
end

untagged(platform::Platform)::Platform =
    Platform(arch(platform), os(platform); libc = libc(platform), call_abi = call_abi(platform))
untagged(platform::AnyPlatform)::AnyPlatform = platform
aatriplet(platform::AbstractPlatform)::String = replace(triplet(untagged(platform)), r"^armv[67]l" => "arm")

function supported_platforms(; exclude::Union{Function,AbstractVector} = Platform[], experimental::Bool = true)::Vector{Platform}
    all = [
        [Platform(cpu, "linux") for cpu in ("i686", "x86_64", "aarch64", "armv6l", "armv7l", "powerpc64le", "riscv64")];
        [Platform(cpu, "linux"; libc = "musl") for cpu in ("i686", "x86_64", "aarch64", "armv6l", "armv7l")];
        [Platform(cpu, system) for system in ("macos", "freebsd") for cpu in ("x86_64", "aarch64")];
        [Platform(cpu, "windows") for cpu in ("i686", "x86_64")]
    ]
    return filter(!(exclude isa Function ? exclude : in(exclude)), all)
end

"Each platform once for each of its `values`, unless it has that tag already or has no values."
function expanded(platforms::Any, key::String, values::Function)::Vector{Platform}
    all = Platform[]
    for platform in (platforms isa AbstractPlatform ? [platforms] : platforms)
        wanted = haskey(platform, key) ? String[] : values(platform)
        isempty(wanted) && push!(all, platform)
        for value in wanted
            push!(all, deepcopy(platform))
            all[end][key] = value
        end
    end
    return all
end

expand_cxxstring_abis(platforms::Any; skip::Function = Sys.isbsd, old_abis::Bool = false)::Vector{Platform} =
    expanded(platforms, "cxxstring_abi", it -> skip(it) ? String[] : old_abis ? ["cxx03", "cxx11"] : ["cxx11"])

expand_gfortran_versions(platforms::Any; old_abis::Bool = false)::Vector{Platform} =
    expanded(platforms, "libgfortran_version", _ -> old_abis ? ["3.0.0", "4.0.0", "5.0.0"] : ["5.0.0"])

function expand_microarchitectures(platforms::Any, wanted::Any = nothing; filter::Function = _ -> true)::Vector{Platform}
    known(platform::Platform)::Vector{String} = first.(get(Base.BinaryPlatforms.arch_march_isa_mapping, arch(platform), []))
    levels(platform::Platform)::Vector{String} = [it for it in known(platform) if wanted === nothing || it in wanted]
    return expanded(platforms, "march", it -> filter(it) ? levels(it) : String[])
end

abstract type AbstractSource end

struct ArchiveSource <: AbstractSource
    url::String
    hash::String
    unpack_target::String
    ArchiveSource(url::AbstractString, hash::AbstractString, into::AbstractString = ""; unpack_target::AbstractString = into) = new(url, hash, unpack_target)
end

struct FileSource <: AbstractSource
    url::String
    hash::String
    filename::String
    FileSource(url::AbstractString, hash::AbstractString, name::AbstractString = basename(url); filename::AbstractString = name) = new(url, hash, filename)
end

struct GitSource <: AbstractSource
    url::String
    hash::String
    unpack_target::String
    GitSource(url::AbstractString, hash::AbstractString, into::AbstractString = ""; unpack_target::AbstractString = into) = new(url, hash, unpack_target)
end

struct DirectorySource <: AbstractSource
    path::String
    target::String
    follow_symlinks::Bool
    DirectorySource(path::AbstractString; target::AbstractString = "", follow_symlinks::Bool = false) =
        new(path, target, follow_symlinks)
end

texts(given::Any)::Vector{String} = given === nothing ? [] : given isa AbstractString ? [given] : collect(given)

abstract type Product end

struct LibraryProduct <: Product
    libnames::Vector{String}
    variable_name::Symbol
    dir_paths::Vector{String}
    dont_dlopen::Bool
    dlopen_flags::Vector{Symbol}
    LibraryProduct(names::Any, variable::Symbol, folders::Any = nothing; dont_dlopen::Bool = false, dlopen_flags::Vector = []) =
        new(texts(names), variable, texts(folders), dont_dlopen, dlopen_flags)
end

struct FrameworkProduct <: Product
    variable_name::Symbol
    FrameworkProduct(::Any, variable::Symbol, ::Any = nothing; options...) = new(variable)
end

struct ExecutableProduct <: Product
    binnames::Vector{String}
    variable_name::Symbol
    dir_paths::Vector{String}
    ExecutableProduct(names::Any, variable::Symbol, folder::Any = nothing) = new(texts(names), variable, texts(folder))
end

struct FileProduct <: Product
    paths::Vector{String}
    variable_name::Symbol
    FileProduct(paths::Any, variable::Symbol) = new(texts(paths), variable)
end

abstract type AbstractDependency end

for kind in (:Dependency, :RuntimeDependency, :BuildDependency, :HostBuildDependency)
    @eval struct $kind <: AbstractDependency
        # A list of one type may be given the others, so each remembers what it was made as.
        kind::Symbol
        pkg::PackageSpec
        compat::String
        platforms::Vector{AbstractPlatform}
        function $kind(package::Any, build_version::Any = nothing; compat::AbstractString = "", platforms::Vector = [AnyPlatform()], top_level::Bool = false)
            spec = package isa AbstractString ? PackageSpec(; name = String(package)) : package
            return new(nameof($kind), spec, compat, platforms)
        end
        $kind(other::AbstractDependency) = new(other.kind, other.pkg, other.compat, other.platforms)
    end
    @eval Base.convert(::Type{$kind}, other::AbstractDependency)::$kind = $kind(other)
end

get_addable_spec(name::AbstractString, version::VersionNumber; options...)::PackageSpec =
    PackageSpec(; name = String(name), version)

end
