// std::function's storage, included in place of libc++'s. Microsoft's is 64 bytes, and the last word points at the
// callable, which may live in the other 56. Ours always live on the heap; theirs may be in the buffer.
class __value_func<_Rp(_ArgTypes...)> {
  struct __callable {
    virtual __callable *__copy(void *__buffer) const = 0;
    virtual __callable *__move(void *__buffer) noexcept = 0;
    virtual _Rp __call(_ArgTypes &&...) = 0;
    virtual const type_info &__type() const noexcept = 0;
    virtual void __destroy(bool __on_heap) noexcept = 0;
    virtual const void *__get() const noexcept = 0;
  };

  template <class _Fp> struct __holder final : __callable {
    _Fp __target_;
    explicit __holder(_Fp __target) : __target_(std::move(__target)) {}
    __callable *__copy(void *) const override { return new __holder(__target_); }
    // Only a callable in the buffer is asked to move.
    __callable *__move(void *) noexcept override { __builtin_trap(); }
    _Rp __call(_ArgTypes &&...__args) override {
      return __invoke_void_return_wrapper<_Rp>::__call(__target_, std::forward<_ArgTypes>(__args)...);
    }
#ifdef _LIBCPP_HAS_NO_RTTI
    const type_info &__type() const noexcept override { __builtin_trap(); }
#else
    const type_info &__type() const noexcept override { return typeid(_Fp); }
#endif
    void __destroy(bool) noexcept override { delete this; }
    const void *__get() const noexcept override { return std::addressof(__target_); }
  };

  void *__buffer_[7];
  __callable *__callable_ = nullptr;

  bool __in_buffer() const noexcept { return static_cast<const void *>(__callable_) == __buffer_; }

  // This one must be empty.
  void __take(__value_func &__other) noexcept {
    if (__other.__in_buffer()) {
      __callable_ = __other.__callable_->__move(__buffer_);
      __other = nullptr;
    } else {
      __callable_ = __other.__callable_;
      __other.__callable_ = nullptr;
    }
  }

public:
  __value_func() noexcept {}

  template <class _Fp, __enable_if_t<!is_same<__decay_t<_Fp>, __value_func>::value, int> = 0>
  explicit __value_func(_Fp &&__target) {
    if (__function::__not_null(__target))
      __callable_ = new __holder<__decay_t<_Fp>>(std::forward<_Fp>(__target));
  }

  // The allocator that C++14 lets a caller pass is ignored, as C++17 has it.
  template <class _Fp, class _Alloc> __value_func(_Fp &&__target, const _Alloc &) : __value_func(std::forward<_Fp>(__target)) {}

  __value_func(const __value_func &__other) {
    if (__other)
      __callable_ = __other.__callable_->__copy(__buffer_);
  }

  __value_func(__value_func &&__other) noexcept { __take(__other); }
  ~__value_func() { *this = nullptr; }

  __value_func &operator=(__value_func &&__other) noexcept {
    __value_func(std::move(__other)).swap(*this);
    return *this;
  }

  __value_func &operator=(nullptr_t) noexcept {
    const bool __on_heap = !__in_buffer();
    if (__callable *__old = __callable_) {
      __callable_ = nullptr;
      __old->__destroy(__on_heap);
    }
    return *this;
  }

  void swap(__value_func &__other) noexcept {
    __value_func __theirs(std::move(__other));
    if (this != &__other)
      __other.__take(*this);
    __take(__theirs);
  }

  explicit operator bool() const noexcept { return __callable_ != nullptr; }

  _Rp operator()(_ArgTypes &&...__args) const {
    if (!__callable_)
      __throw_bad_function_call();
    return __callable_->__call(std::forward<_ArgTypes>(__args)...);
  }

#ifndef _LIBCPP_HAS_NO_RTTI
  const type_info &target_type() const noexcept { return __callable_ ? __callable_->__type() : typeid(void); }

  template <class _Tp> const _Tp *target() const noexcept {
    return __callable_ && target_type() == typeid(_Tp) ? static_cast<const _Tp *>(__callable_->__get()) : nullptr;
  }
#endif
};
