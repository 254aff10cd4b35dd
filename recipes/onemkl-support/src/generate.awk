# awk -v header=FILE -v wrappers=FILE -f generate.awk routines.txt onemkl_support.h.in

BEGIN {
  element["S"] = real["S"] = real["C"] = real["CS"] = "float"
  element["D"] = real["D"] = real["Z"] = real["ZD"] = "double"
  element["C"] = element["CS"] = "onemklComplexFloat"
  element["Z"] = element["ZD"] = "onemklComplexDouble"
  enum["trans"] = enum["transa"] = enum["transb"] = "onemklTranspose"
  enum["uplo"] = "onemklUplo"
  enum["diag"] = "onemklDiag"
  enum["side"] = "onemklSide"
  enum["base"] = "onemklIndex"
}

function fail(message) {
  printf "%s:%d: %s\n", FILENAME, FNR, message > "/dev/stderr"
  exit 1
}

# Adds one parameter to `parameters`, and what is passed on for it to `arguments`.
function add(word, letter,    parts, name, other, type, argument) {
  if (word !~ /^[a-z][a-z0-9]*(\[\])?!?(:(real|index|float|value))?$/)
    fail("`" word "` is not a parameter")
  split(word, parts, ":")
  other = parts[2]
  match(word, /^[a-z0-9]+/)
  argument = name = substr(word, 1, RLENGTH)
  type = other == "real" ? real[letter] : other == "index" ? "int64_t" : other == "float" ? "float" : element[letter]
  if (name in enum) {
    type = enum[name] " "
    argument = "converted(" name ", \"" name "\")"
  } else if (name ~ /^(m|n|k|kl|ku|ld.|inc.)$/) {
    type = "int64_t "
  } else if (other == "value") {
    type = type " "
  } else {
    type = (index(word, "!") ? "" : "const ") type " *"
    if (!index(word, "[]"))
      argument = "required(" name ", \"" name "\")"
  }
  parameters = parameters ", " type name
  arguments = arguments ", " argument
}

{ sub(/\r$/, "") }

FNR != NR {
  print ($0 == "@ROUTINES@" ? declarations : $0) > header
  next
}

/^#/ || NF == 0 { next }

$1 == ":" {
  declarations = declarations "\n/* " substr($0, 3) " */\n"
  next
}

{
  callee = split($1, names, "=") == 2 ? names[2] : names[1]
  count = split($2, letters, ",")
  for (i = 1; i <= count; i++) {
    if (!(letters[i] in element))
      fail("`" letters[i] "` is not a type")
    parameters = "syclQueue_t queue"
    arguments = "queue_of(queue)"
    for (j = 3; j <= NF; j++)
      add($j, letters[i])
    signature = "int onemkl" letters[i] names[1] "(" parameters ")"
    declarations = declarations "ONEMKL_SUPPORT_API " signature ";\n"
    printf "%s {\n  return guarded([&] { blas::%s(%s).wait(); });\n}\n\n", signature, callee, arguments > wrappers
  }
}
