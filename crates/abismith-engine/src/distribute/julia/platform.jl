import Artifacts, TOML
using Base.BinaryPlatforms: AbstractPlatform, CPUID, arch, arch_march_isa_mapping, platforms_match

const artifacts_toml = joinpath(dirname(@__DIR__), "Artifacts.toml")

"""
`host` with the highest CPU level that is both offered and safe here. Without one, Julia would take any level.
"""
function with_march(host::AbstractPlatform)::AbstractPlatform
    haskey(host, "march") && return host
    entries = [(name, entry) for (name, all) in TOML.parsefile(artifacts_toml) if all isa Vector for entry in all if haskey(entry, "march")]
    offered = [Artifacts.unpack_platform(entry, name, artifacts_toml) for (name, entry) in entries]
    levels = [platform["march"] for platform in offered if platforms_match(platform, host)]
    isempty(levels) && return host
    known = get(arch_march_isa_mapping, arch(host), [])
    # For another machine than this one, only the baseline is sure to run.
    is_here = arch(host) == arch(Base.BinaryPlatforms.HostPlatform())
    safe = [level for (place, (level, isa)) in enumerate(known) if level in levels && (place == 1 || is_here && isa <= CPUID.cpu_isa())]
    host = deepcopy(host)
    host["march"] = isempty(safe) ? "none" : last(safe)
    return host
end
