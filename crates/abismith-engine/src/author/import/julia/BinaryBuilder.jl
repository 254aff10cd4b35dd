"Stands in for BinaryBuilder. `build_tarballs` builds nothing, and keeps its arguments as plain values."
module BinaryBuilder

using BinaryBuilderBase
using BinaryBuilderBase: untagged
import Pkg

for name in names(BinaryBuilderBase)
    name == :BinaryBuilderBase || @eval export $name
end
export build_tarballs

const Table = Dict{String,Any}
const calls = Table[]
"Where local sources are copied to, each into a folder named by its place in `copied`."
const copies = Ref("")
const copied = String[]

function build_tarballs(::Any, name::Any, version::Any, sources::Any, script::Any, platforms::Any, products::Any, dependencies::Any; options...)::Table
    version = VersionNumber(string(version))
    push!(calls, Table(
        "name" => String(name),
        "version" => string(VersionNumber(version.major, version.minor, version.patch, version.prerelease)),
        "revision" => isempty(version.build) || !(version.build[1] isa Integer) ? 0 : Int(version.build[1]),
        "script" => String(script),
        "sources" => Table[describe(source) for source in sources],
        "products" => Table[describe(product) for product in products],
        "platforms" => Table[describe(platform) for platform in platforms],
        "dependencies" => Table[describe(it isa AbstractDependency ? it : Dependency(it), platforms) for it in dependencies],
        "options" => Table(string(key) => plain(value) for (key, value) in options if value !== nothing),
    ))
    return Table()
end

plain(value::Union{Bool,String})::Any = value
plain(value::AbstractVector)::Vector{String} = string.(value)
plain(value::Any)::String = string(value)

function describe(platform::AbstractPlatform)::Table
    own = filter(tag -> !(first(tag) in ("arch", "os", "libc", "call_abi")), tags(platform))
    return Table("triple" => triplet(untagged(platform)), "tags" => own)
end

describe(it::ArchiveSource)::Table = Table("kind" => "archive", "url" => it.url, "hash" => it.hash, "into" => it.unpack_target)
describe(it::GitSource)::Table = Table("kind" => "git", "url" => it.url, "hash" => it.hash, "into" => it.unpack_target)
describe(it::FileSource)::Table = Table("kind" => "file", "url" => it.url, "hash" => it.hash, "name" => it.filename)

# Early recipes give a folder as a string, and anything else as `url => hash`.
describe(path::AbstractString)::Table = describe(DirectorySource(path))
function describe((url, hash)::Pair)::Table
    kind = endswith(url, ".git") ? GitSource : occursin(r"\.(tar(\.\w+)?|tgz|zip)$", url) ? ArchiveSource : FileSource
    return describe(kind(url, hash))
end

function describe(source::DirectorySource)::Table
    isdir(source.path) || error("there is no folder $(source.path)")
    folder = realpath(source.path)
    if !(folder in copied)
        push!(copied, folder)
        copy_folder(folder, joinpath(copies[], string(length(copied))), folder)
    end
    return Table("kind" => "folder", "copy" => findfirst(==(folder), copied), "into" => source.target)
end

"A link that leads out of `root` would be broken in the copy, so its target is copied."
function copy_folder(from::String, to::String, root::String)::Nothing
    mkpath(to)
    for name in readdir(from)
        path, copy = joinpath(from, name), joinpath(to, name)
        is_inner_link = islink(path) && !isabspath(readlink(path)) && startswith(normpath(from, readlink(path)), root * "/")
        if is_inner_link
            symlink(readlink(path), copy)
        elseif isdir(path)
            copy_folder(path, copy, root)
        elseif isfile(path)
            write(copy, read(path))
            chmod(copy, filemode(path) & 0o777)
        else
            error("$path is a link to nothing")
        end
    end
    return
end

product(kind::String, it::Product, more::Pair...)::Table = Table("kind" => kind, "variable" => string(it.variable_name), more...)
describe(it::LibraryProduct)::Table =
    product("library", it, "names" => it.libnames, "folders" => it.dir_paths, "stays_closed" => it.dont_dlopen, "flags" => string.(it.dlopen_flags))
describe(it::ExecutableProduct)::Table = product("executable", it, "names" => it.binnames, "folders" => it.dir_paths)
describe(it::FileProduct)::Table = product("file", it, "names" => it.paths)
describe(it::FrameworkProduct)::Table = product("framework", it)

function describe(dependency::AbstractDependency, platforms::Any)::Table
    spec = dependency.pkg
    # For a dependency that users get too, a version without `compat` only says what to build against.
    is_pinned = dependency.kind in (:BuildDependency, :HostBuildDependency)
    versions = !isempty(dependency.compat) ? Pkg.Types.semver_spec(dependency.compat) : is_pinned ? as_spec(spec.version) : as_spec("*")
    is_used(platform::AbstractPlatform)::Bool = any(it -> platforms_match(it, platform), dependency.platforms)
    bound(it::Pkg.Versions.VersionBound)::Vector{Int} = collect(Int, it.t[1:it.n])
    return Table(
        "kind" => string(dependency.kind),
        "name" => spec.name,
        "uuid" => string(something(spec.uuid, "")),
        "ranges" => Table[Table("lowest" => bound(range.lower), "highest" => bound(range.upper)) for range in versions.ranges],
        "is_used_on" => Bool[is_used(platform) for platform in platforms],
    )
end

as_spec(version::Pkg.Types.VersionSpec)::Pkg.Types.VersionSpec = version
as_spec(::Nothing)::Pkg.Types.VersionSpec = as_spec("*")
as_spec(version::Any)::Pkg.Types.VersionSpec = Pkg.Types.VersionSpec(String(first(split(string(version), '+'))))

end
