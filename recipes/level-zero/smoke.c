/* Finds the null driver's one device through the loader. */
#include <level_zero/ze_api.h>
#include <stdio.h>
#include <string.h>
#ifdef _WIN32
#include <windows.h>
#endif

int main(void) {
    uint32_t drivers = 0, devices = 0;
    ze_driver_handle_t driver;
    ze_device_handle_t device;
    ze_device_properties_t properties = {ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
#ifdef _WIN32
    /* The loader takes a driver from System32 alone, unless it is loaded already. */
    if (!LoadLibraryA("ze_null.dll")) return 6;
#endif
    if (zeInit(0)) return 1;
    if (zeDriverGet(&drivers, NULL) || drivers != 1 || zeDriverGet(&drivers, &driver)) return 2;
    if (zeDeviceGet(driver, &devices, NULL) || devices != 1 || zeDeviceGet(driver, &devices, &device)) return 3;
    if (zeDeviceGetProperties(device, &properties)) return 4;
    printf("found %s\n", properties.name);
    return properties.type == ZE_DEVICE_TYPE_GPU && !strcmp(properties.name, "Null Device") ? 0 : 5;
}
