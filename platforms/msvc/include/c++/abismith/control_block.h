// shared_ptr's control block, included in place of libc++'s.
// Microsoft's vtable is: destroy the object, free the block, destructor, get the deleter. Both counts start at 1.
class __shared_weak_count {
  virtual void __on_zero_shared() noexcept = 0;
  virtual void __on_zero_shared_weak() noexcept = 0;
  long __uses_ = 1;
  long __weaks_ = 1;

public:
  __shared_weak_count() noexcept {}
  __shared_weak_count(const __shared_weak_count &) = delete;
  virtual ~__shared_weak_count() {}
  virtual const void *__get_deleter(const type_info &) const noexcept { return nullptr; }

  void __add_shared() noexcept { __atomic_add_fetch(&__uses_, 1, __ATOMIC_RELAXED); }
  void __add_weak() noexcept { __atomic_add_fetch(&__weaks_, 1, __ATOMIC_RELAXED); }
  long use_count() const noexcept { return __atomic_load_n(&__uses_, __ATOMIC_RELAXED); }

  void __release_weak() noexcept {
    if (__atomic_sub_fetch(&__weaks_, 1, __ATOMIC_ACQ_REL) == 0)
      __on_zero_shared_weak();
  }

  void __release_shared() noexcept {
    if (__atomic_sub_fetch(&__uses_, 1, __ATOMIC_ACQ_REL) == 0) {
      __on_zero_shared();
      __release_weak();
    }
  }

  __shared_weak_count *lock() noexcept {
    for (long __seen = use_count(); __seen != 0;)
      if (__atomic_compare_exchange_n(&__uses_, &__seen, __seen + 1, true, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
        return this;
    return nullptr;
  }
};
