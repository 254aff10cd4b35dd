# Pkg asks this which artifact to download.
include(joinpath(dirname(@__DIR__), "src", "platform.jl"))
using Base.BinaryPlatforms: HostPlatform, Platform

host = isempty(ARGS) ? HostPlatform() : HostPlatform(parse(Platform, ARGS[1]))
TOML.print(stdout, Artifacts.select_downloadable_artifacts(artifacts_toml; platform = with_march(augmented(host))))
