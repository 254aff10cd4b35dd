// The sparse functions that do not fit the table: they take no queue, give no event, or need a list of events.

int onemklXsparse_init_matrix_handle(matrix_handle_t *a) {
  return guarded([&] { sparse::init_matrix_handle(native(a)); });
}

int onemklXsparse_init_matmat_descr(matmat_descr_t *descr) {
  return guarded([&] { sparse::init_matmat_descr(native(descr)); });
}

int onemklXsparse_release_matmat_descr(matmat_descr_t *descr) {
  return guarded([&] { sparse::release_matmat_descr(native(descr)); });
}

int onemklXsparse_init_omatconvert_descr(syclQueue_t queue, omatconvert_descr_t *descr) {
  return guarded([&] { sparse::init_omatconvert_descr(queue_of(queue), native(descr)); });
}

int onemklXsparse_init_omatadd_descr(syclQueue_t queue, omatadd_descr_t *descr) {
  return guarded([&] { sparse::init_omatadd_descr(queue_of(queue), native(descr)); });
}

int onemklXsparse_set_matmat_data(matmat_descr_t descr, onemklMatrixView view_a, onemklTranspose transa,
                                  onemklMatrixView view_b, onemklTranspose transb, onemklMatrixView view_c) {
  return guarded([&] {
    sparse::set_matmat_data(native(descr), converted(view_a, "view_a"), converted(transa, "transa"),
                            converted(view_b, "view_b"), converted(transb, "transb"), converted(view_c, "view_c"));
  });
}

int onemklXsparse_matmat(syclQueue_t queue, matrix_handle_t a, matrix_handle_t b, matrix_handle_t c,
                         onemklMatmatRequest request, matmat_descr_t descr, int64_t *size, void *buffer) {
  return guarded([&] {
    sparse::matmat(queue_of(queue), native(a), native(b), native(c), converted(request, "request"), native(descr), size,
                   buffer, {})
        .wait();
  });
}
