#include "base/os/resident.hpp"

#include <mach/mach.h>
#include <malloc/malloc.h>

namespace wick::os {

std::int64_t resident_bytes() {
  // Unlike the resident size, the footprint counts pages that have been compressed.
  task_vm_info_data_t info{};
  mach_msg_type_number_t count = TASK_VM_INFO_COUNT;
  const kern_return_t status =
      task_info(mach_task_self(), TASK_VM_INFO, reinterpret_cast<task_info_t>(&info), &count);
  return status == KERN_SUCCESS ? static_cast<std::int64_t>(info.phys_footprint) : 0;
}

void trim_heap() { malloc_zone_pressure_relief(nullptr, 0); }

}  // namespace wick::os
