/* The sandbox has no driver, so the loader must start, search, and say that it found none. */
#include <level_zero/ze_api.h>

int main(void) {
    uint32_t drivers = 0;
    ze_init_driver_type_desc_t wanted = {ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC, NULL, ZE_INIT_DRIVER_TYPE_FLAG_GPU};
    return zeInitDrivers(&drivers, NULL, &wanted) != ZE_RESULT_ERROR_UNINITIALIZED || drivers != 0;
}
