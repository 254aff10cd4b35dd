"Finds the artifact for this machine, and loads its libraries after those that they need."
module Loader

import Libdl
include("platform.jl")
include_dependency(artifacts_toml)

Base.@kwdef struct Build
    tree::String
    libraries::Vector{Tuple{Symbol,String}}
    others::Vector{Tuple{Symbol,String}}
    "The libraries of other packages that its own name."
    imports::Vector{String}
    packages::Vector{Module}
    "What it needs that has no JLL package."
    outside::Vector{String}
end

const available = Ref(false)
const library_folder = Sys.iswindows() ? "bin" : "lib"
const library_variable = Sys.iswindows() ? "PATH" : Sys.isapple() ? "DYLD_FALLBACK_LIBRARY_PATH" : "LD_LIBRARY_PATH"
const separator = Sys.iswindows() ? ';' : ':'

function choose(name::String, builds::Vector{Build})::Union{Build,Nothing}
    platform = with_march(Base.BinaryPlatforms.HostPlatform())
    pkg_uuid = Base.PkgId(parentmodule(Loader)).uuid
    entry = Artifacts.artifact_meta(name, artifacts_toml; platform, pkg_uuid)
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

function load(jll::Module)::Nothing
    build = jll.build
    build === nothing && return
    all(package -> package.is_available(), build.packages) || return
    # This lets Overrides.toml name the artifact by its package.
    Artifacts.load_artifacts_toml(artifacts_toml; pkg_uuid = Base.PkgId(jll).uuid)
    root = Artifacts.artifact_path(Base.SHA1(build.tree))
    isdir(root) || error("the artifact of $jll is not installed: run `import Pkg; Pkg.instantiate()`")
    jll.artifact_dir = root

    prefix = isempty(build.outside) ? "" : get(ENV, PREFIX_VARIABLE, "")
    roots = isempty(prefix) ? [root] : [root, abspath(prefix)]
    append!(jll.PATH_list, filter(isdir, joinpath.(roots, "bin")))
    append!(jll.LIBPATH_list, filter(isdir, joinpath.(roots, library_folder)))
    for package in build.packages
        append!(jll.PATH_list, package.PATH_list)
        append!(jll.LIBPATH_list, package.LIBPATH_list)
    end
    jll.PATH[] = join(unique!(jll.PATH_list), separator)
    jll.LIBPATH[] = join(unique!(jll.LIBPATH_list), separator)

    for (variable, path) in [build.libraries; build.others]
        file = normpath(root, path)
        setglobal!(jll, Symbol(variable, :_path), file)
        isconst(jll, variable) || setglobal!(jll, variable, file)
    end
    try
        foreach(name -> preload(name, jll.LIBPATH_list), build.imports)
        for (variable, _) in build.libraries
            setglobal!(jll, Symbol(variable, :_handle), Libdl.dlopen(getglobal(jll, variable)))
        end
        available[] = true
    catch exception
        isempty(build.outside) && rethrow()
        needed = join(build.outside, " ")
        advice = "run `abismith install $needed --prefix DIR`, and set $(PREFIX_VARIABLE) to DIR"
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
