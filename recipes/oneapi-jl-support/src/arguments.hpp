// Turns the C API's arguments into oneMKL's, for the wrappers that generate.awk writes.
#pragma once

inline sycl::half *native(onemklHalf *values) { return reinterpret_cast<sycl::half *>(values); }
inline sycl::half **native(onemklHalf **arrays) { return reinterpret_cast<sycl::half **>(arrays); }
inline const sycl::half *native(const onemklHalf *values) { return reinterpret_cast<const sycl::half *>(values); }
static_assert(sizeof(sycl::half) == sizeof(onemklHalf));

// Both sides' handles are pointers to types that are never defined.
#define NATIVE_HANDLE(type)                                                                                            \
  inline auto native(type handle) { return reinterpret_cast<mkl::sparse::type>(required(handle, "a " #type)); }        \
  inline auto native(type *place) { return reinterpret_cast<mkl::sparse::type *>(required(place, "a " #type " *")); }
NATIVE_HANDLE(matrix_handle_t)
NATIVE_HANDLE(matmat_descr_t)
NATIVE_HANDLE(omatconvert_descr_t)
NATIVE_HANDLE(omatadd_descr_t)
#undef NATIVE_HANDLE

template <class T> const T **read_only(T **arrays) { return const_cast<const T **>(arrays); }

// One flag for each group of a batch. oneMKL's flags are bytes, and a device may read them.
template <class Flag> class GroupFlags {
public:
  template <class Make> GroupFlags(sycl::queue &queue, int64_t count, Make make) : queue(queue) {
    if (count < 0)
      throw std::invalid_argument("group_count cannot be " + std::to_string(count));
    std::vector<Flag> made;
    for (int64_t group = 0; group < count; group++)
      made.push_back(make(group));
    flags = sycl::malloc_shared<Flag>(made.size() + 1, queue);
    if (!flags)
      throw std::runtime_error("cannot allocate the flags of " + std::to_string(count) + " groups");
    std::copy(made.begin(), made.end(), flags);
  }
  GroupFlags(const GroupFlags &) = delete;
  ~GroupFlags() {
    try {
      sycl::free(flags, queue);
    } catch (...) {
      // The routine's own outcome matters more than a few lost bytes.
    }
  }
  Flag *get() const { return flags; }

private:
  sycl::queue &queue;
  Flag *flags;
};

template <class Flag> GroupFlags<Flag> for_each_group(sycl::queue &queue, int64_t count, Flag flag) {
  return {queue, count, [&](int64_t) { return flag; }};
}

template <class Given> auto converted_for_groups(sycl::queue &queue, int64_t count, const Given *given, const char *name) {
  const auto make = [&](int64_t group) { return converted(required(given, name)[group], name); };
  return GroupFlags<decltype(make(0))>(queue, count, make);
}

// The groups of a LAPACK batch. On a CPU, several routines of oneMKL 2025.3 take every group to be as large as the first:
// they skip matrices or run past the last, and report success. There, uneven groups become one group for each matrix.
class EvenGroups {
public:
  template <class T> struct Values {
    T *given;
    std::vector<std::remove_const_t<T>> repeated;
    T *get() { return repeated.empty() ? given : repeated.data(); }
  };

  EvenGroups(sycl::queue &queue, int64_t count, int64_t *sizes) : given_count(count), given_sizes(sizes) {
    if (count < 2 || !queue.get_device().is_cpu())
      return;
    const auto [smallest, largest] = std::minmax_element(required(sizes, "group_sizes"), sizes + count);
    if (*smallest >= 0 && *smallest != *largest)
      ones.assign(std::accumulate(sizes, sizes + count, int64_t{0}), 1);
  }

  int64_t count() const { return ones.empty() ? given_count : int64_t(ones.size()); }
  int64_t *sizes() const { return ones.empty() ? given_sizes : const_cast<int64_t *>(ones.data()); }

  template <class T> Values<T> spread(T *given, const char *name) const {
    Values<T> values{given, {}};
    for (int64_t group = 0; group < given_count && !ones.empty(); group++)
      values.repeated.insert(values.repeated.end(), given_sizes[group], required(given, name)[group]);
    return values;
  }

private:
  int64_t given_count, *given_sizes;
  std::vector<int64_t> ones;
};
