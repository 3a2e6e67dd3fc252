! Counts known page faults, and passes strings both ways.
#include "fpapi.h"
program faults
  use iso_c_binding
  implicit none
  interface
    subroutine fault(pages) bind(c, name="fault_pages")
      import
      integer(c_int), value :: pages
    end subroutine
  end interface
  integer :: set, status, code, terms, flags, cpus_per_node, nodes, cpus, vendor, model, kind, number
  integer(8) :: values(2), memory(PAPIF_DMEM_MAXVAL)
  real :: revision, mhz
  character(len=40) :: name, vendor_name
  character(len=4) :: cut(2)
  character(len=200) :: long, note, model_name

  status = PAPI_VER_CURRENT
  call PAPIF_library_init(status)
  if (status /= PAPI_VER_CURRENT) stop 1
  set = PAPI_NULL
  call PAPIF_create_eventset(set, status)
  name = "page-faults"
  call PAPIF_event_name_to_code(name, code, status)
  call PAPIF_add_event(set, code, status)
  call PAPIF_add_named_event(set, "perf::MINOR-FAULTS", status)
  if (status /= PAPI_OK) stop 2
  call fault(0)

  call PAPIF_start(set, status)
  call fault(123)
  call PAPIF_read(set, values, status)
  if (any(values /= 123)) stop 3
  call fault(7)
  call PAPIF_stop(set, values, status)
  if (any(values /= 130) .or. status /= PAPI_OK) stop 4

  name = repeat("x", len(name))
  call PAPIF_event_code_to_name(code, name, status)
  if (name /= "perf::PAGE-FAULTS") stop 5
  cut = "keep"
  call PAPIF_get_event_info(PAPI_L1_DCM, name, long, cut(1), terms, note, flags, status)
  if (name /= "PAPI_L1_DCM" .or. len_trim(long) < 10 .or. cut(1) == "keep" .or. cut(2) /= "keep") stop 6
  call PAPIF_get_hardware_info(cpus_per_node, nodes, cpus, vendor, vendor_name, model, model_name, revision, mhz)
  call PAPIF_enum_dev_type(PAPI_DEV_TYPE_ENUM__CPU, kind, status)
  call PAPIF_get_dev_attr(kind, 0, PAPI_DEV_ATTR__CPU_CHAR_NAME, number, long, status)
  call PAPIF_get_dev_attr(kind, 0, PAPI_DEV_ATTR__CPU_UINT_THREAD_COUNT, number, note, status)
  if (long /= model_name .or. number /= cpus) stop 7
  call PAPIF_get_domain(set, number, PAPI_DOMAIN, status)
  call PAPIF_get_dmem_info(memory, status)
  if (number /= PAPI_DOM_USER .or. memory(PAPIF_DMEM_PAGESIZE) < 4096) stop 8

  name = "solve"
  call PAPIF_hl_region_begin(name, status)
  call fault(11)
  call PAPIF_hl_region_end("solve", status)
  if (status /= PAPI_OK) stop 9
end program
