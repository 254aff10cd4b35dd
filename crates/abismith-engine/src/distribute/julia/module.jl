
artifact_dir = ""
const PATH = Base.Ref("")
const LIBPATH = Base.Ref("")
const PATH_list = Core.String[]
const LIBPATH_list = Core.String[]
is_available() = Loader.available[]
