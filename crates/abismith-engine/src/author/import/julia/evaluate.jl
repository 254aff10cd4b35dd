# Usage: julia evaluate.jl SECONDS RESULTS LIST
# LIST has a number and a path for each file, with a zero byte after each. This writes RESULTS/NUMBER/result.toml.
#
# Julia takes a second to start, so each file is evaluated in a fork. It cannot then affect another, even by crashing.
import BinaryBuilder, Pkg, TOML

# Recipes use this to edit Pkg's idea of an older Julia, which Pkg no longer has built in.
@eval Pkg.Types get_last_stdlibs(::VersionNumber) = Dict{UUID,Any}()

const SIGALRM = 14

function cause(exception::Any)::String
    exception isa LoadError || return first(split(sprint(showerror, exception), '\n'))
    exception.error isa LoadError && return cause(exception.error)
    return "$(basename(exception.file)):$(exception.line): $(cause(exception.error))"
end

struct Exited <: Exception
    status::Int
end
Base.showerror(io::IO, exited::Exited)::Nothing = print(io, "it exits with status ", exited.status)

is_success(exception::Any)::Bool = exception isa LoadError ? is_success(exception.error) : exception == Exited(0)

function evaluate(path::String, folder::String)::Dict{String,Any}
    recipe = Module(:Recipe)
    Core.eval(recipe, :(include(file::AbstractString)::Any = Base.include($recipe, file)))
    Core.eval(recipe, :(eval(code::Any)::Any = Core.eval($recipe, code)))
    Core.eval(recipe, :(exit(status::Integer = 0) = throw($Exited(status))))
    BinaryBuilder.copies[] = folder
    empty!(BinaryBuilder.calls)
    setglobal!(Base, :PROGRAM_FILE, path)
    try
        cd(() -> Base.include(recipe, path), dirname(path))
    catch exception
        is_success(exception) || return Dict("failure" => cause(exception))
    end
    return Dict("calls" => BinaryBuilder.calls)
end

report(folder::String, result::Dict)::Any = write(joinpath(folder, "result.toml"), sprint(TOML.print, result))

"Julia writes compiled code through /proc/self/mem, and what a fork inherits is open on its parent's memory."
function reopen_own_memory()::Nothing
    for path in filter(islink, readdir("/proc/self/fd"; join = true))
        endswith(readlink(path), "/mem") || continue
        own = @ccall open("/proc/self/mem"::Cstring, Base.Filesystem.JL_O_RDWR::Cint)::Cint
        @ccall dup2(own::Cint, parse(Cint, basename(path))::Cint)::Cint
    end
    return
end

function evaluate_in_fork(path::String, folder::String, seconds::Int)::Nothing
    child = @ccall fork()::Cint
    systemerror("fork", child < 0)
    if child == 0
        try
            reopen_own_memory()
            @ccall alarm(seconds::Cuint)::Cuint
            report(folder, evaluate(path, folder))
        finally
            @ccall _exit(0::Cint)::Cvoid
        end
    end
    status = Ref{Cint}(0)
    @ccall waitpid(child::Cint, status::Ref{Cint}, 0::Cint)::Cint
    if !isfile(joinpath(folder, "result.toml"))
        is_late = status[] & 0x7f == SIGALRM
        report(folder, Dict("failure" => is_late ? "it did not finish in $seconds s" : "Julia stopped before its end"))
    end
    return
end

function main(seconds::Int, results::String, list::String)::Nothing
    empty!(ARGS)
    # A fork would otherwise compile the same methods each time.
    report(tempdir(), evaluate(joinpath(@__DIR__, "warm_up.jl"), tempdir()))
    for (number, path) in Iterators.partition(split(read(list, String), '\0'; keepempty = false), 2)
        evaluate_in_fork(String(path), mkpath(joinpath(results, number)), seconds)
    end
    return
end

main(parse(Int, ARGS[1]), ARGS[2], ARGS[3])
