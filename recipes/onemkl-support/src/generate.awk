# awk -v header=FILE -v wrappers=FILE -f generate.awk TABLE... onemkl_support.h.in
#
# Writes a C header and its C++ wrappers from tables. routines.txt describes their rows. An enum or a routine replaces
# one of the same name in an earlier table.

BEGIN {
  element["S"] = real["S"] = real["C"] = real["CS"] = "float"
  element["D"] = real["D"] = real["Z"] = real["ZD"] = "double"
  element["C"] = element["CS"] = "onemklComplexFloat"
  element["Z"] = element["ZD"] = "onemklComplexDouble"
  element["H"] = real["H"] = "onemklHalf"
  element["X"] = "void"

  named["index"] = "int64_t"
  named["int32"] = "int32_t"
  named["bits"] = "uint16_t"
  named["float"] = "float"
  integers = "^(m|n|k|kl|ku|il|iu|itype|nrhs|ld[a-z]+|inc.|stride.*|.*nrows|.*ncols|.*nnz|columns|length|.*_size|group_.*)$"
  domain = "blas"
}

function fail(message) {
  printf "%s:%d: %s\n", FILENAME, FNR, message > "/dev/stderr"
  has_failed = 1
  exit 1
}

# Keeps the text of one item for the header, and for the wrappers.
function define(key, declaration, code) {
  if (!(key in declarations))
    order[++items] = key
  declarations[key] = declaration
  codes[key] = code
}

function define_enum(    type, count, names, i, pair, constants, choices) {
  type = $2
  count = split($3, names, ",")
  for (i = 1; i <= count; i++)
    enum[names[i]] = type
  for (i = 6; i <= NF; i++) {
    if (split($i, pair, "=") == 1)
      pair[2] = $i
    constants = constants "  " (pair[1] ~ /^ONEM/ ? "" : $5) pair[1] " = " (i - 6) ",\n"
    choices = choices (i > 6 ? ", " : "") "mkl::" $4 "::" pair[2]
  }
  define(type, "typedef ONEMKL_ENUM {\n" constants "} " type ";\n",
         "inline auto converted(" type " value, const char *name) { return chosen(value, name, {" choices "}); }\n\n")
}

# Sets `parameter` to a word's C declaration, `argument` to what oneMKL gets for it, and `is_in_query` to whether the
# query for a scratchpad's size takes it too.
function read_parameter(word, letter,    parts, name, other, type, is_written, is_scalar) {
  if (word !~ /^[A-Za-z][a-z0-9_]*(\[\]|\[\]\{\}|\{\}|\{=\}|\*\??)?!?(:[a-z0-9_]+)?$/)
    fail("`" word "` is not a parameter")
  split(word, parts, ":")
  other = parts[2]
  match(word, /^[A-Za-z0-9_]+/)
  argument = name = substr(word, 1, RLENGTH)
  is_written = index(word, "!")
  is_in_query = !index(word, "[]") && !index(word, "?")

  if (other ~ /_t$/)
    type = other
  else if (other in named)
    type = named[other]
  else if (other in enum)
    type = enum[other]
  else if (other != "" && other != "real" && other != "value")
    fail("`" other "` is not a type")
  else if (name in enum)
    type = enum[name]
  else
    type = name ~ integers ? "int64_t" : other == "real" ? real[letter] : element[letter]
  is_scalar = word ~ /^[A-Za-z0-9_]+(:|$)/ && (name ~ integers || name in enum || other ~ /_t$/ || other == "value")

  if (is_scalar) {
    parameter = type " " name
  } else if (index(word, "{=}")) {
    parameter = type " " name
    argument = "for_each_group(queue_of(queue), group_count, converted(" name ", \"" name "\")).get()"
    return
  } else if (index(word, "[]{}")) {
    parameter = type " **" name
  } else {
    # LAPACK declares a group's sizes as writable, though it only reads them.
    parameter = (is_written || index(word, "{}") && type == "int64_t" ? "" : "const ") type " *" name
    if (!index(word, "[]") && !index(word, "{}"))
      argument = "required(" name ", \"" name "\")"
  }

  if (domain == "lapack" && word ~ /^[a-z_]+\{\}/)
    argument = name == "group_sizes" ? "groups.sizes()" : "groups.spread(" name ", \"" name "\").get()"
  else if (domain == "lapack" && name == "group_count")
    argument = "groups.count()"

  if (type == "int32_t" && is_scalar)
    argument = "int64_t{" name "}" # oneMKL has deprecated its overloads for sizes of 32 bits.
  else if (name in enum && is_scalar)
    argument = "converted(" name ", \"" name "\")"
  else if (name in enum)
    argument = "converted_for_groups(queue_of(queue), groups.count(), " argument ", \"" name "\").get()"
  else if (other ~ /_t$/ || letter == "H" && !is_scalar && type != "int64_t")
    argument = "native(" argument ")"
  if (index(word, "[]{}") && !is_written)
    argument = "read_only(" argument ")"
  if (index(word, "*"))
    argument = "*" argument
}

function define_function(returns, name, parameters, body,    signature) {
  signature = returns " " name "(syclQueue_t queue" parameters ")"
  define(name, "ONEMKL_SUPPORT_API " signature ";\n", signature " {\n  return " body ";\n}\n\n")
}

function define_routine(name, callee, letter,    i, parameters, arguments, query_parameters, query_arguments, call, setup) {
  for (i = 3; i <= NF; i++) {
    read_parameter($i, letter)
    parameters = parameters ", " parameter
    arguments = arguments ", " argument
    if (is_in_query) {
      query_parameters = query_parameters ", " parameter
      query_arguments = query_arguments ", " argument
    }
  }
  if (domain == "lapack") {
    parameters = parameters ", " element[letter] " *scratchpad, int64_t scratchpad_size"
    arguments = arguments ", scratchpad, scratchpad_size"
  }
  if (index(arguments, "groups."))
    setup = "const EvenGroups groups(queue_of(queue), group_count, group_sizes); "
  call = "[&] { " setup domain "::" callee "(queue_of(queue)" arguments ").wait(); }"
  define_function("int", name, parameters, (domain == "lapack" ? "guarded_lapack(" : "guarded(") call ")")
  if (domain == "lapack") {
    call = "lapack::" callee "_scratchpad_size<" element[letter] ">(queue_of(queue)" query_arguments ")"
    define_function("int64_t", name "_scratchpad_size", query_parameters, "guarded_size([&] { " setup "return " call "; })")
  }
}

{ sub(/\r$/, "") }

FILENAME ~ /\.h\.in$/ {
  if ($0 != "@ROUTINES@")
    print > header
  else
    for (item = 1; item <= items; item++)
      printf "%s", declarations[order[item]] > header
  next
}

/^#/ || NF == 0 { next }
$1 == "@" { domain = $2; next }
$1 == ":" { define(NR, "\n/* " substr($0, 3) " */\n", ""); next }
$1 == "|" { define(NR, (index($0, "(") ? "ONEMKL_SUPPORT_API " : "") substr($0, 3) "\n", ""); next }
$1 == "-" { define($2, "", ""); next }
$1 == "=" { define_enum(); next }

{
  if (split($1, names, "=") == 2) {
    callee = names[2]
  } else {
    callee = names[1]
    sub(/_(strided|64|variant|advanced)$/, "", callee)
  }
  count = split($2, letters, ",")
  for (i = 1; i <= count; i++) {
    if (!(letters[i] in element))
      fail("`" letters[i] "` is not a type")
    define_routine("onemkl" letters[i] (domain == "sparse" ? "sparse_" : "") names[1], callee, letters[i])
  }
}

END {
  for (item = 1; item <= items && !has_failed; item++)
    printf "%s", codes[order[item]] > wrappers
}
