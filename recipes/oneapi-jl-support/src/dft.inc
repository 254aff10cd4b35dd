// Fourier transforms. oneMKL has a descriptor type for each precision and domain, and the C API has one handle.

namespace dft = mkl::dft;

// oneMKL has compiled its computations only for the data types that match a descriptor.
template <class RealType, dft::domain domain> struct Transform {
  using Real = RealType;
  using Backward = std::complex<Real>;
  using Forward = std::conditional_t<domain == dft::domain::REAL, Real, Backward>;
  dft::descriptor<std::is_same_v<Real, float> ? dft::precision::SINGLE : dft::precision::DOUBLE, domain> descriptor;
  explicit Transform(const std::vector<int64_t> &lengths) : descriptor(lengths) {}
};

struct onemklDftDescriptor_st {
  std::variant<Transform<float, dft::domain::REAL>, Transform<float, dft::domain::COMPLEX>,
               Transform<double, dft::domain::REAL>, Transform<double, dft::domain::COMPLEX>>
      transform;
  template <class Chosen>
  onemklDftDescriptor_st(std::in_place_type_t<Chosen> type, const std::vector<int64_t> &lengths)
      : transform(type, lengths) {}
};

namespace {

template <class T> using Itself = T;
template <class T> using Buffer = sycl::buffer<T, 1>;

template <class T> T *operand(T *data) { return data; }
template <class T> Buffer<T> &operand(Buffer<T> *data) { return *data; }
template <class T> decltype(auto) operand_as(void *data, const char *name) {
  return operand(static_cast<T *>(required(data, name)));
}

template <class Real> onemklDftDescriptor_t create(dft::domain domain, const std::vector<int64_t> &lengths) {
  if (domain == dft::domain::REAL)
    return new onemklDftDescriptor_st(std::in_place_type<Transform<Real, dft::domain::REAL>>, lengths);
  return new onemklDftDescriptor_st(std::in_place_type<Transform<Real, dft::domain::COMPLEX>>, lengths);
}

template <class Body> int with_transform(onemklDftDescriptor_t desc, Body body) {
  return guarded([&] { std::visit(body, required(desc, "desc")->transform); });
}

template <class Make> int set_value(onemklDftDescriptor_t desc, onemklDftConfigParam param, Make make) {
  return with_transform(desc, [&](auto &it) { it.descriptor.set_value(converted(param, "param"), make()); });
}

template <class Value, class Chosen> Value get_value(const Chosen &transform, onemklDftConfigParam param) {
  Value value{};
  transform.descriptor.get_value(converted(param, "param"), &value);
  return value;
}

std::vector<int64_t> copy_of(const int64_t *values, int64_t count, const char *name) {
  if (count < 1)
    throw std::invalid_argument(std::string(name) + " cannot have " + std::to_string(count) + " values");
  return std::vector<int64_t>(required(values, name), values + count);
}

template <class Chosen, template <class> class Data> using ForwardData = Data<typename std::decay_t<Chosen>::Forward>;
template <class Chosen, template <class> class Data> using BackwardData = Data<typename std::decay_t<Chosen>::Backward>;

// `Data` is Itself for pointers to the numbers, and Buffer for pointers to SYCL's buffers.
template <template <class> class Data> int forward(onemklDftDescriptor_t desc, void *inout) {
  return with_transform(desc, [&](auto &it) {
    dft::compute_forward(it.descriptor, operand_as<ForwardData<decltype(it), Data>>(inout, "inout"));
  });
}

template <template <class> class Data> int backward(onemklDftDescriptor_t desc, void *inout) {
  return with_transform(desc, [&](auto &it) {
    dft::compute_backward(it.descriptor, operand_as<ForwardData<decltype(it), Data>>(inout, "inout"));
  });
}

template <template <class> class Data> int forward(onemklDftDescriptor_t desc, void *in, void *out) {
  return with_transform(desc, [&](auto &it) {
    dft::compute_forward(it.descriptor, operand_as<ForwardData<decltype(it), Data>>(in, "in"),
                         operand_as<BackwardData<decltype(it), Data>>(out, "out"));
  });
}

template <template <class> class Data> int backward(onemklDftDescriptor_t desc, void *in, void *out) {
  return with_transform(desc, [&](auto &it) {
    dft::compute_backward(it.descriptor, operand_as<BackwardData<decltype(it), Data>>(in, "in"),
                          operand_as<ForwardData<decltype(it), Data>>(out, "out"));
  });
}

} // namespace

int onemklDftCreateND(onemklDftDescriptor_t *out, onemklDftPrecision precision, onemklDftDomain domain, int64_t dim,
                      const int64_t *lengths) {
  return produce(out, [&] {
    const auto make = converted(precision, "precision") == dft::precision::SINGLE ? create<float> : create<double>;
    return make(converted(domain, "domain"), copy_of(lengths, dim, "lengths"));
  });
}

int onemklDftCreate1D(onemklDftDescriptor_t *out, onemklDftPrecision precision, onemklDftDomain domain, int64_t length) {
  return onemklDftCreateND(out, precision, domain, 1, &length);
}

int onemklDftDestroy(onemklDftDescriptor_t desc) {
  return guarded([&] { delete desc; });
}

int onemklDftCommit(onemklDftDescriptor_t desc, syclQueue_t queue) {
  return with_transform(desc, [&](auto &it) { it.descriptor.commit(queue_of(queue)); });
}

int onemklDftSetValueInt64(onemklDftDescriptor_t desc, onemklDftConfigParam param, int64_t value) {
  return set_value(desc, param, [&] { return value; });
}

int onemklDftSetValueDouble(onemklDftDescriptor_t desc, onemklDftConfigParam param, double value) {
  return set_value(desc, param, [&] { return value; });
}

int onemklDftSetValueInt64Array(onemklDftDescriptor_t desc, onemklDftConfigParam param, const int64_t *values, int64_t n) {
  return set_value(desc, param, [&] { return copy_of(values, n, "values"); });
}

int onemklDftSetValueConfigValue(onemklDftDescriptor_t desc, onemklDftConfigParam param, onemklDftConfigValue value) {
  return set_value(desc, param, [&] { return converted(value, "value"); });
}

int onemklDftGetValueInt64(onemklDftDescriptor_t desc, onemklDftConfigParam param, int64_t *value) {
  return with_transform(desc, [&](auto &it) { *required(value, "value") = get_value<int64_t>(it, param); });
}

int onemklDftGetValueDouble(onemklDftDescriptor_t desc, onemklDftConfigParam param, double *value) {
  return with_transform(desc, [&](auto &it) {
    *required(value, "value") = get_value<typename std::decay_t<decltype(it)>::Real>(it, param);
  });
}

int onemklDftGetValueInt64Array(onemklDftDescriptor_t desc, onemklDftConfigParam param, int64_t *values, int64_t *n) {
  return with_transform(desc, [&](auto &it) {
    // oneMKL wants a vector of the right size. Strides start with an offset.
    const int64_t count = get_value<int64_t>(it, ONEMKL_DFT_PARAM_DIMENSION) + (param != ONEMKL_DFT_PARAM_LENGTHS);
    if (*required(n, "n") < count)
      throw std::invalid_argument("there are " + std::to_string(count) + " values, but *n is " + std::to_string(*n));
    std::vector<int64_t> found(count);
    it.descriptor.get_value(converted(param, "param"), &found);
    std::copy(found.begin(), found.end(), required(values, "values"));
    *n = count;
  });
}

int onemklDftGetValueConfigValue(onemklDftDescriptor_t desc, onemklDftConfigParam param, onemklDftConfigValue *value) {
  return with_transform(desc, [&](auto &it) {
    const auto found = get_value<dft::config_value>(it, param);
    // This throws past the last constant.
    int number = 0;
    while (converted(onemklDftConfigValue(number), "the parameter's value") != found)
      number++;
    *required(value, "value") = onemklDftConfigValue(number);
  });
}

int onemklDftComputeForward(onemklDftDescriptor_t desc, void *inout) { return forward<Itself>(desc, inout); }
int onemklDftComputeBackward(onemklDftDescriptor_t desc, void *inout) { return backward<Itself>(desc, inout); }
int onemklDftComputeForwardBuffer(onemklDftDescriptor_t desc, void *inout) { return forward<Buffer>(desc, inout); }
int onemklDftComputeBackwardBuffer(onemklDftDescriptor_t desc, void *inout) { return backward<Buffer>(desc, inout); }

int onemklDftComputeForwardOutOfPlace(onemklDftDescriptor_t desc, void *in, void *out) {
  return forward<Itself>(desc, in, out);
}

int onemklDftComputeBackwardOutOfPlace(onemklDftDescriptor_t desc, void *in, void *out) {
  return backward<Itself>(desc, in, out);
}

int onemklDftComputeForwardOutOfPlaceBuffer(onemklDftDescriptor_t desc, void *in, void *out) {
  return forward<Buffer>(desc, in, out);
}

int onemklDftComputeBackwardOutOfPlaceBuffer(onemklDftDescriptor_t desc, void *in, void *out) {
  return backward<Buffer>(desc, in, out);
}

int onemklDftQueryParamIndices(int64_t *out, int64_t n) {
  constexpr int count = ONEMKL_DFT_PARAM_WORKSPACE_EXTERNAL_BYTES + 1;
  const int status = guarded([&] {
    if (n < count)
      throw std::invalid_argument("there are " + std::to_string(count) + " parameters, but n is " + std::to_string(n));
    for (int param = 0; param < count; param++)
      required(out, "out")[param] = int64_t(converted(onemklDftConfigParam(param), "param"));
  });
  return status == 0 ? count : status;
}
