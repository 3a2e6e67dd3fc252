! Caliper's Fortran interface, as hodo offers it. Compiled modules are not portable between compilers, so this file is
! built along with the program: find_package(caliper) does that by itself. Trailing blanks in strings are ignored.
module caliper_mod
    use, intrinsic :: iso_c_binding
    implicit none
    private

    ! Programs count on these coming along.
    public :: c_int, c_int64_t, c_long, c_size_t, c_ptr, c_null_ptr

    public :: cali_begin_region, cali_end_region, cali_begin_phase, cali_end_phase
    public :: cali_create_attribute, cali_find_attribute, cali_make_loop_iteration_attribute
    public :: cali_begin_int, cali_begin_string, cali_end
    public :: cali_begin_int_byname, cali_begin_string_byname, cali_end_byname
    public :: cali_set_global_int_byname, cali_set_global_double_byname, cali_set_global_string_byname
    public :: cali_config_preset, cali_config_set, cali_init, cali_flush, cali_mpi_init
    public :: ScopeAnnotation, ScopeAnnotation_begin, ScopeAnnotation_end
    public :: Annotation, Annotation_new, Annotation_new_with_properties, Annotation_delete, Annotation_begin_int
    public :: Annotation_begin_string, Annotation_set_int, Annotation_set_string, Annotation_end, Annotation_begin
    public :: Annotation_set
    public :: ConfigManager, ConfigManager_new, ConfigManager_delete, ConfigManager_add, ConfigManager_add_config_spec
    public :: ConfigManager_add_option_spec, ConfigManager_set_default_parameter
    public :: ConfigManager_set_default_parameter_for_config, ConfigManager_start, ConfigManager_stop
    public :: ConfigManager_flush, ConfigManager_error, ConfigManager_error_msg
    public :: BufferedRegionProfile, BufferedRegionProfile_new, BufferedRegionProfile_delete
    public :: BufferedRegionProfile_start, BufferedRegionProfile_stop, BufferedRegionProfile_clear
    public :: BufferedRegionProfile_fetch_exclusive_region_times, BufferedRegionProfile_fetch_inclusive_region_times
    public :: BufferedRegionProfile_region_time, BufferedRegionProfile_total_region_time
    public :: BufferedRegionProfile_total_profiling_time
    public :: operator(==), operator(/=)

    integer, parameter, public :: cali_id_t = c_int64_t

    integer(c_int), parameter, public :: &
        CALI_TYPE_INV = 0, CALI_TYPE_USR = 1, CALI_TYPE_INT = 2, CALI_TYPE_UINT = 3, CALI_TYPE_STRING = 4, &
        CALI_TYPE_ADDR = 5, CALI_TYPE_DOUBLE = 6, CALI_TYPE_BOOL = 7, CALI_TYPE_TYPE = 8, CALI_TYPE_PTR = 9
    integer(c_int), parameter, public :: &
        CALI_ATTR_DEFAULT = 0, CALI_ATTR_ASVALUE = 1, CALI_ATTR_NOMERGE = 2, CALI_ATTR_SCOPE_PROCESS = 12, &
        CALI_ATTR_SCOPE_THREAD = 20, CALI_ATTR_SCOPE_TASK = 24, CALI_ATTR_SKIP_EVENTS = 64, CALI_ATTR_HIDDEN = 128, &
        CALI_ATTR_NESTED = 256, CALI_ATTR_GLOBAL = 512, CALI_ATTR_UNALIGNED = 1024, CALI_ATTR_AGGREGATABLE = 2048
    integer(c_int), parameter, public :: CALI_FLUSH_CLEAR_BUFFERS = 1

    ! How the C functions hold an object.
    type, bind(C) :: capsule
        type(c_ptr) :: addr = c_null_ptr
        integer(c_int) :: idtor = 0
    end type

    ! How they return a string.
    type, bind(C) :: descriptor
        type(capsule) :: owner
        type(c_ptr) :: start
        integer(c_int) :: element_type
        integer(c_size_t) :: length, elements
        integer(c_int) :: rank
        integer(c_long) :: extents(7)
    end type

    type, abstract :: handle
        type(capsule) :: cxxmem
    contains
        procedure :: associated => handle_associated
        procedure :: get_instance => handle_get_instance
        procedure :: set_instance => handle_set_instance
    end type

    ! A region from its begin until its end.
    type, extends(handle) :: ScopeAnnotation
    contains
        procedure :: end => ScopeAnnotation_end
    end type
    interface ScopeAnnotation
        module procedure ScopeAnnotation_begin
    end interface

    ! An attribute that its first value creates.
    type, extends(handle) :: Annotation
    contains
        procedure :: delete => Annotation_delete
        procedure :: begin_int => Annotation_begin_int
        procedure :: begin_string => Annotation_begin_string
        procedure :: set_int => Annotation_set_int
        procedure :: set_string => Annotation_set_string
        procedure :: end => Annotation_end
        generic :: begin => begin_int, begin_string
        generic :: set => set_int, set_string
    end type
    interface Annotation
        module procedure Annotation_new, Annotation_new_with_properties
    end interface
    interface Annotation_begin
        module procedure Annotation_begin_int, Annotation_begin_string
    end interface
    interface Annotation_set
        module procedure Annotation_set_int, Annotation_set_string
    end interface

    ! Runs the measurements that configuration strings ask for.
    type, extends(handle) :: ConfigManager
    contains
        procedure :: delete => ConfigManager_delete
        procedure :: add => ConfigManager_add
        procedure :: add_config_spec => ConfigManager_add_config_spec
        procedure :: add_option_spec => ConfigManager_add_option_spec
        procedure :: set_default_parameter => ConfigManager_set_default_parameter
        procedure :: set_default_parameter_for_config => ConfigManager_set_default_parameter_for_config
        procedure :: start => ConfigManager_start
        procedure :: stop => ConfigManager_stop
        procedure :: flush => ConfigManager_flush
        procedure :: error => ConfigManager_error
        procedure :: error_msg => ConfigManager_error_msg
    end type
    interface ConfigManager
        module procedure ConfigManager_new
    end interface

    ! Region times for the program itself to read, in seconds, as of the latest fetch.
    type, extends(handle) :: BufferedRegionProfile
    contains
        procedure :: delete => BufferedRegionProfile_delete
        procedure :: start => BufferedRegionProfile_start
        procedure :: stop => BufferedRegionProfile_stop
        procedure :: clear => BufferedRegionProfile_clear
        procedure :: fetch_exclusive_region_times => BufferedRegionProfile_fetch_exclusive_region_times
        procedure :: fetch_inclusive_region_times => BufferedRegionProfile_fetch_inclusive_region_times
        procedure :: region_time => BufferedRegionProfile_region_time
        procedure :: total_region_time => BufferedRegionProfile_total_region_time
        procedure :: total_profiling_time => BufferedRegionProfile_total_profiling_time
    end type
    interface BufferedRegionProfile
        module procedure BufferedRegionProfile_new
    end interface

    interface operator(==)
        module procedure handle_eq
    end interface
    interface operator(/=)
        module procedure handle_ne
    end interface

    include 'caliper_bindings.inc'

contains

    pure function c_text(text)
        character(len=*), intent(in) :: text
        character(kind=c_char, len=len_trim(text) + 1) :: c_text
        c_text = trim(text) // c_null_char
    end function

    ! Regions run most often, so their names are not copied.
    subroutine cali_begin_region(name)
        character(len=*), intent(in) :: name
        call c_begin_region(name, len_trim(name, kind=c_size_t))
    end subroutine

    subroutine cali_end_region(name)
        character(len=*), intent(in) :: name
        call c_end_region(name, len_trim(name, kind=c_size_t))
    end subroutine

    subroutine cali_begin_phase(name)
        character(len=*), intent(in) :: name
        call c_begin_phase(c_text(name))
    end subroutine

    subroutine cali_end_phase(name)
        character(len=*), intent(in) :: name
        call c_end_phase(c_text(name))
    end subroutine

    integer(cali_id_t) function cali_create_attribute(name, type, prop)
        character(len=*), intent(in) :: name
        integer(c_int), intent(in) :: type, prop
        cali_create_attribute = c_create_attribute(c_text(name), type, prop)
    end function

    integer(cali_id_t) function cali_find_attribute(name)
        character(len=*), intent(in) :: name
        cali_find_attribute = c_find_attribute(c_text(name))
    end function

    integer(cali_id_t) function cali_make_loop_iteration_attribute(name)
        character(len=*), intent(in) :: name
        cali_make_loop_iteration_attribute = c_make_loop_iteration_attribute(c_text(name))
    end function

    subroutine cali_begin_string(attr_id, val)
        integer(cali_id_t), intent(in) :: attr_id
        character(len=*), intent(in) :: val
        call c_begin_string(attr_id, c_text(val))
    end subroutine

    subroutine cali_begin_int_byname(attr_name, val)
        character(len=*), intent(in) :: attr_name
        integer(c_int), intent(in) :: val
        call c_begin_int_byname(c_text(attr_name), val)
    end subroutine

    subroutine cali_begin_string_byname(attr_name, val)
        character(len=*), intent(in) :: attr_name, val
        call c_begin_string_byname(c_text(attr_name), c_text(val))
    end subroutine

    subroutine cali_end_byname(attr_name)
        character(len=*), intent(in) :: attr_name
        call c_end_byname(c_text(attr_name))
    end subroutine

    subroutine cali_set_global_int_byname(name, val)
        character(len=*), intent(in) :: name
        integer(c_int), intent(in) :: val
        call c_set_global_int_byname(c_text(name), val)
    end subroutine

    subroutine cali_set_global_double_byname(name, val)
        character(len=*), intent(in) :: name
        real(c_double), intent(in) :: val
        call c_set_global_double_byname(c_text(name), val)
    end subroutine

    subroutine cali_set_global_string_byname(name, val)
        character(len=*), intent(in) :: name, val
        call c_set_global_string_byname(c_text(name), c_text(val))
    end subroutine

    subroutine cali_config_preset(key, value)
        character(len=*), intent(in) :: key, value
        call c_config_preset(c_text(key), c_text(value))
    end subroutine

    subroutine cali_config_set(key, value)
        character(len=*), intent(in) :: key, value
        call c_config_set(c_text(key), c_text(value))
    end subroutine

    function ScopeAnnotation_begin(name) result(obj)
        character(len=*), intent(in) :: name
        type(ScopeAnnotation) :: obj
        type(c_ptr) :: same
        same = c_scope_begin(c_text(name), obj%cxxmem)
    end function

    subroutine ScopeAnnotation_end(obj)
        class(ScopeAnnotation) :: obj
        call c_scope_end(obj%cxxmem)
    end subroutine

    function Annotation_new(key) result(obj)
        character(len=*), intent(in) :: key
        type(Annotation) :: obj
        type(c_ptr) :: same
        same = c_annotation_new(c_text(key), obj%cxxmem)
    end function

    function Annotation_new_with_properties(key, properties) result(obj)
        character(len=*), intent(in) :: key
        integer(c_int), intent(in) :: properties
        type(Annotation) :: obj
        type(c_ptr) :: same
        same = c_annotation_new_with_properties(c_text(key), properties, obj%cxxmem)
    end function

    subroutine Annotation_delete(obj)
        class(Annotation) :: obj
        call c_annotation_delete(obj%cxxmem)
    end subroutine

    subroutine Annotation_begin_int(obj, val)
        class(Annotation) :: obj
        integer(c_int), intent(in) :: val
        call c_annotation_begin_int(obj%cxxmem, val)
    end subroutine

    subroutine Annotation_begin_string(obj, val)
        class(Annotation) :: obj
        character(len=*), intent(in) :: val
        call c_annotation_begin_string(obj%cxxmem, c_text(val))
    end subroutine

    subroutine Annotation_set_int(obj, val)
        class(Annotation) :: obj
        integer(c_int), intent(in) :: val
        call c_annotation_set_int(obj%cxxmem, val)
    end subroutine

    subroutine Annotation_set_string(obj, val)
        class(Annotation) :: obj
        character(len=*), intent(in) :: val
        call c_annotation_set_string(obj%cxxmem, c_text(val))
    end subroutine

    subroutine Annotation_end(obj)
        class(Annotation) :: obj
        call c_annotation_end(obj%cxxmem)
    end subroutine

    function ConfigManager_new() result(obj)
        type(ConfigManager) :: obj
        type(c_ptr) :: same
        same = c_manager_new(obj%cxxmem)
    end function

    subroutine ConfigManager_delete(obj)
        class(ConfigManager) :: obj
        call c_manager_delete(obj%cxxmem)
    end subroutine

    subroutine ConfigManager_add(obj, config)
        class(ConfigManager) :: obj
        character(len=*), intent(in) :: config
        call c_manager_add(obj%cxxmem, c_text(config))
    end subroutine

    subroutine ConfigManager_add_config_spec(obj, spec)
        class(ConfigManager) :: obj
        character(len=*), intent(in) :: spec
        call c_manager_add_config_spec(obj%cxxmem, c_text(spec))
    end subroutine

    subroutine ConfigManager_add_option_spec(obj, spec)
        class(ConfigManager) :: obj
        character(len=*), intent(in) :: spec
        call c_manager_add_option_spec(obj%cxxmem, c_text(spec))
    end subroutine

    subroutine ConfigManager_set_default_parameter(obj, option, val)
        class(ConfigManager) :: obj
        character(len=*), intent(in) :: option, val
        call c_manager_set_default_parameter(obj%cxxmem, c_text(option), c_text(val))
    end subroutine

    subroutine ConfigManager_set_default_parameter_for_config(obj, config, option, val)
        class(ConfigManager) :: obj
        character(len=*), intent(in) :: config, option, val
        call c_manager_set_default_parameter_for_config(obj%cxxmem, c_text(config), c_text(option), c_text(val))
    end subroutine

    subroutine ConfigManager_start(obj)
        class(ConfigManager) :: obj
        call c_manager_start(obj%cxxmem)
    end subroutine

    subroutine ConfigManager_stop(obj)
        class(ConfigManager) :: obj
        call c_manager_stop(obj%cxxmem)
    end subroutine

    subroutine ConfigManager_flush(obj)
        class(ConfigManager) :: obj
        call c_manager_flush(obj%cxxmem)
    end subroutine

    logical function ConfigManager_error(obj)
        class(ConfigManager), intent(in) :: obj
        ConfigManager_error = c_manager_error(obj%cxxmem)
    end function

    function BufferedRegionProfile_new() result(obj)
        type(BufferedRegionProfile) :: obj
        type(c_ptr) :: same
        same = c_profile_new(obj%cxxmem)
    end function

    subroutine BufferedRegionProfile_delete(obj)
        class(BufferedRegionProfile) :: obj
        call c_profile_delete(obj%cxxmem)
    end subroutine

    subroutine BufferedRegionProfile_start(obj)
        class(BufferedRegionProfile) :: obj
        call c_profile_start(obj%cxxmem)
    end subroutine

    subroutine BufferedRegionProfile_stop(obj)
        class(BufferedRegionProfile) :: obj
        call c_profile_stop(obj%cxxmem)
    end subroutine

    subroutine BufferedRegionProfile_clear(obj)
        class(BufferedRegionProfile) :: obj
        call c_profile_clear(obj%cxxmem)
    end subroutine

    subroutine BufferedRegionProfile_fetch_exclusive_region_times(obj)
        class(BufferedRegionProfile) :: obj
        call c_profile_fetch_exclusive_region_times(obj%cxxmem)
    end subroutine

    subroutine BufferedRegionProfile_fetch_inclusive_region_times(obj)
        class(BufferedRegionProfile) :: obj
        call c_profile_fetch_inclusive_region_times(obj%cxxmem)
    end subroutine

    real(c_double) function BufferedRegionProfile_region_time(obj, region)
        class(BufferedRegionProfile), intent(in) :: obj
        character(len=*), intent(in) :: region
        BufferedRegionProfile_region_time = c_profile_region_time(obj%cxxmem, c_text(region))
    end function

    real(c_double) function BufferedRegionProfile_total_region_time(obj)
        class(BufferedRegionProfile), intent(in) :: obj
        BufferedRegionProfile_total_region_time = c_profile_total_region_time(obj%cxxmem)
    end function

    real(c_double) function BufferedRegionProfile_total_profiling_time(obj)
        class(BufferedRegionProfile), intent(in) :: obj
        BufferedRegionProfile_total_profiling_time = c_profile_total_profiling_time(obj%cxxmem)
    end function

    function ConfigManager_error_msg(obj) result(message)
        class(ConfigManager), intent(in) :: obj
        character(len=:), allocatable :: message
        type(descriptor) :: found
        character(kind=c_char), pointer :: letters(:)
        call c_manager_error_msg(obj%cxxmem, found)
        allocate (character(len=found%length) :: message)
        if (found%length > 0) then
            call c_f_pointer(found%start, letters, [found%length])
            message = transfer(letters, message)
        end if
        call c_release(found%owner)
    end function

    logical function handle_associated(obj)
        class(handle), intent(in) :: obj
        handle_associated = c_associated(obj%cxxmem%addr)
    end function

    type(c_ptr) function handle_get_instance(obj)
        class(handle), intent(in) :: obj
        handle_get_instance = obj%cxxmem%addr
    end function

    subroutine handle_set_instance(obj, cxxmem)
        class(handle), intent(inout) :: obj
        type(c_ptr), intent(in) :: cxxmem
        obj%cxxmem = capsule(cxxmem, 0_c_int)
    end subroutine

    logical function handle_eq(a, b)
        class(handle), intent(in) :: a, b
        handle_eq = c_associated(a%cxxmem%addr, b%cxxmem%addr)
    end function

    logical function handle_ne(a, b)
        class(handle), intent(in) :: a, b
        handle_ne = .not. handle_eq(a, b)
    end function

end module
