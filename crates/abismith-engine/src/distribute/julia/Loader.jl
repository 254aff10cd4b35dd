"Finds the artifact for this machine, and loads its libraries after those that they need."
module Loader

import Libdl
include("platform.jl")
include_dependency(artifacts_toml)

"A package that the build needs, and that is another artifact of this JLL."
struct Repacked
    tree::String
    "Variables that lead to it. Each value is split where the artifact's folder goes."
    env::Vector{Pair{String,Vector{String}}}
end

Base.@kwdef struct Build
    tree::String
    libraries::Vector{Tuple{Symbol,String}}
    "For each library, the flags to open it with, or nothing to leave it unopened."
    flags::Vector{Union{Nothing,UInt32}}
    others::Vector{Tuple{Symbol,String}}
    "The libraries of other packages that its own name."
    imports::Vector{String}
    packages::Vector{Module}
    repacked::Vector{Repacked}
    "What it needs that has no JLL package, and the command that installs that."
    outside::Vector{String}
    install::String
end

const usual_flags = Libdl.RTLD_LAZY | Libdl.RTLD_DEEPBIND
const available = Ref(false)
const library_folder = Sys.iswindows() ? "bin" : "lib"
const library_variable = Sys.iswindows() ? "PATH" : Sys.isapple() ? "DYLD_FALLBACK_LIBRARY_PATH" : "LD_LIBRARY_PATH"
const separator = Sys.iswindows() ? ';' : ':'

host()::AbstractPlatform = with_march(augmented(Base.BinaryPlatforms.HostPlatform()))

function choose(name::String, builds::Vector{Build})::Union{Build,Nothing}
    pkg_uuid = Base.PkgId(parentmodule(Loader)).uuid
    entry = Artifacts.artifact_meta(name, artifacts_toml; platform = host(), pkg_uuid)
    entry === nothing && return nothing
    return builds[findfirst(build -> build.tree == entry["git-tree-sha1"], builds)]
end

"Each artifact has a folder of its own, so the loader finds another's library only if that is loaded already."
function preload(name::String, folders::Vector{String})::Nothing
    Libdl.dlopen(name, Libdl.RTLD_LAZY | Libdl.RTLD_NOLOAD; throw_error = false) === nothing || return
    place = findfirst(folder -> isfile(joinpath(folder, name)), folders)
    place === nothing || Libdl.dlopen(joinpath(folders[place], name))
    return
end

"""
A temporary folder with a link to each library in `folders`. A library that is opened through it finds all the others in
its `\$ORIGIN`, as it would in one prefix, and the system loads them together.
"""
function merged(folders::Vector{String})::String
    links = mkdir(joinpath(mktempdir(), library_folder))
    for folder in folders, name in readdir(folder)
        islink(joinpath(links, name)) || symlink(joinpath(folder, name), joinpath(links, name))
    end
    return links
end

function open_libraries(jll::Module, build::Build)::Nothing
    paths = [getglobal(jll, variable)::String for (variable, _) in build.libraries]
    folders = unique!([dirname.(paths); jll.LIBPATH_list])
    # Libraries of other makers may not name what they use, so they cannot be opened one by one. And musl's loader does
    # not know a loaded library by its SONAME.
    is_musl = Base.BinaryPlatforms.libc(Base.BinaryPlatforms.HostPlatform()) == "musl"
    has_artifacts = !isempty(build.repacked) || !isempty(build.outside)
    if Sys.isunix() && (has_artifacts || is_musl && !isempty(build.packages))
        paths = joinpath.(merged(filter(isdir, folders)), basename.(paths))
    else
        foreach(name -> preload(name, jll.LIBPATH_list), build.imports)
    end
    for ((variable, _), path, flags) in zip(build.libraries, paths, build.flags)
        flags === nothing || setglobal!(jll, Symbol(variable, :_handle), Libdl.dlopen(path, flags))
    end
    return
end

function artifact_folder(jll::Module, tree::String)::String
    folder = Artifacts.artifact_path(Base.SHA1(tree))
    isdir(folder) || error("an artifact of $jll is not installed: run `import Pkg; Pkg.instantiate()`")
    return folder
end

function load(jll::Module)::Nothing
    build = jll.build
    build === nothing && return
    all(package -> package.is_available(), build.packages) || return
    # This lets Overrides.toml name the artifact by its package. The package may have moved since it was precompiled.
    id = Base.PkgId(jll)
    source = Base.locate_package(id)
    source === nothing || Artifacts.load_artifacts_toml(joinpath(dirname(dirname(source)), "Artifacts.toml"); pkg_uuid = id.uuid)
    root = jll.artifact_dir = artifact_folder(jll, build.tree)

    roots = [root]
    for repacked in build.repacked
        push!(roots, artifact_folder(jll, repacked.tree))
        foreach(((name, pieces),) -> get!(ENV, name, join(pieces, last(roots))), repacked.env)
    end
    prefix = isempty(build.outside) ? "" : get(ENV, PREFIX_VARIABLE, "")
    isempty(prefix) || push!(roots, abspath(prefix))
    append!(jll.PATH_list, filter(isdir, joinpath.(roots, "bin")))
    append!(jll.LIBPATH_list, filter(isdir, joinpath.(roots, library_folder)))
    for package in build.packages
        append!(jll.PATH_list, package.PATH_list)
        append!(jll.LIBPATH_list, package.LIBPATH_list)
    end
    jll.PATH[] = join(unique!(jll.PATH_list), separator)
    jll.LIBPATH[] = join(unique!(jll.LIBPATH_list), separator)

    preferences = id.uuid === nothing ? Dict{String,Any}() : Base.get_preferences(id.uuid)
    for (variable, path) in [build.libraries; build.others]
        file = abspath(get(preferences, "$(variable)_path", normpath(root, path)))
        setglobal!(jll, Symbol(variable, :_path), file)
        isconst(jll, variable) || setglobal!(jll, variable, file)
    end
    try
        # Windows finds a DLL's own imports on the path.
        withenv(() -> open_libraries(jll, build), (Sys.iswindows() ? environment(jll; adjust_PATH = false) : ())...)
        available[] = true
    catch exception
        isempty(build.outside) && rethrow()
        needed = join(build.outside, " ")
        advice = "run `$(build.install)`, and set $(PREFIX_VARIABLE) to DIR"
        # Packages that depend on it must still precompile.
        ccall(:jl_generating_output, Cint, ()) == 1 || @warn "$jll cannot be loaded without $needed: $advice" exception
    end
    return
end

function environment(jll::Module; adjust_PATH::Bool = true, adjust_LIBPATH::Bool = true)::Dict{String,String}
    changed = Dict{String,String}()
    for (is_wanted, name, folders) in [(adjust_LIBPATH, library_variable, jll.LIBPATH[]), (adjust_PATH, "PATH", jll.PATH[])]
        # An empty entry would mean the current folder.
        is_wanted && (changed[name] = join(filter(!isempty, [folders, get(changed, name, get(ENV, name, ""))]), separator))
    end
    return changed
end

command(jll::Module, path::String; options...)::Cmd = addenv(Cmd([path]), environment(jll; options...))
command(jll::Module, path::String, use::Function; options...) = withenv(() -> use(path), environment(jll; options...)...)

end
