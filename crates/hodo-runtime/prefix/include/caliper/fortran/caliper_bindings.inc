! The C functions behind caliper_mod, which includes this file.

! These are spelt out, because gfortran 12 forgets VALUE in an abstract interface after the first call.
interface
    subroutine cali_flush(number) bind(C, name="cali_flush")
        import
        integer(c_int), value :: number
    end subroutine
    subroutine cali_begin_int(id, number) bind(C, name="cali_begin_int")
        import
        integer(cali_id_t), value :: id
        integer(c_int), value :: number
    end subroutine
    subroutine cali_end(id) bind(C, name="cali_end")
        import
        integer(cali_id_t), value :: id
    end subroutine
    subroutine c_begin_region(text, length) bind(C, name="cali_ext_begin_region_n")
        import
        character(kind=c_char), intent(in) :: text(*)
        integer(c_size_t), value :: length
    end subroutine
    subroutine c_end_region(text, length) bind(C, name="cali_ext_end_region_n")
        import
        character(kind=c_char), intent(in) :: text(*)
        integer(c_size_t), value :: length
    end subroutine
    function c_create_attribute(text, number1, number2) bind(C, name="cali_create_attribute")
        import
        character(kind=c_char), intent(in) :: text(*)
        integer(c_int), value :: number1, number2
        integer(cali_id_t) :: c_create_attribute
    end function
    subroutine c_begin_string(id, text) bind(C, name="cali_begin_string")
        import
        integer(cali_id_t), value :: id
        character(kind=c_char), intent(in) :: text(*)
    end subroutine
    subroutine c_begin_int_byname(text, number) bind(C, name="cali_begin_int_byname")
        import
        character(kind=c_char), intent(in) :: text(*)
        integer(c_int), value :: number
    end subroutine
    subroutine c_set_global_int_byname(text, number) bind(C, name="cali_set_global_int_byname")
        import
        character(kind=c_char), intent(in) :: text(*)
        integer(c_int), value :: number
    end subroutine
    subroutine c_set_global_double_byname(text, number) bind(C, name="cali_set_global_double_byname")
        import
        character(kind=c_char), intent(in) :: text(*)
        real(c_double), value :: number
    end subroutine
    function c_annotation_new_with_properties(text, number, object) &
            bind(C, name="cali_Annotation_new_with_properties")
        import
        character(kind=c_char), intent(in) :: text(*)
        integer(c_int), value :: number
        type(capsule) :: object
        type(c_ptr) :: c_annotation_new_with_properties
    end function
    subroutine c_annotation_begin_int(object, number) bind(C, name="cali_Annotation_begin_int")
        import
        type(capsule) :: object
        integer(c_int), value :: number
    end subroutine
    subroutine c_annotation_set_int(object, number) bind(C, name="cali_Annotation_set_int")
        import
        type(capsule) :: object
        integer(c_int), value :: number
    end subroutine
end interface

abstract interface
    subroutine takes_nothing() bind(C)
    end subroutine
    subroutine takes_text(text) bind(C)
        import
        character(kind=c_char), intent(in) :: text(*)
    end subroutine
    function id_of_text(text) bind(C)
        import
        character(kind=c_char), intent(in) :: text(*)
        integer(cali_id_t) :: id_of_text
    end function
    subroutine takes_text_text(text1, text2) bind(C)
        import
        character(kind=c_char), intent(in) :: text1(*), text2(*)
    end subroutine
    function pointer_of_text_object(text, object) bind(C)
        import
        character(kind=c_char), intent(in) :: text(*)
        type(capsule) :: object
        type(c_ptr) :: pointer_of_text_object
    end function
    subroutine takes_object(object) bind(C)
        import
        type(capsule) :: object
    end subroutine
    subroutine takes_object_text(object, text) bind(C)
        import
        type(capsule) :: object
        character(kind=c_char), intent(in) :: text(*)
    end subroutine
    function pointer_of_object(object) bind(C)
        import
        type(capsule) :: object
        type(c_ptr) :: pointer_of_object
    end function
    subroutine takes_object_text_text(object, text1, text2) bind(C)
        import
        type(capsule) :: object
        character(kind=c_char), intent(in) :: text1(*), text2(*)
    end subroutine
    subroutine takes_object_text_text_text(object, text1, text2, text3) bind(C)
        import
        type(capsule) :: object
        character(kind=c_char), intent(in) :: text1(*), text2(*), text3(*)
    end subroutine
    function bool_of_object(object) bind(C)
        import
        type(capsule), intent(in) :: object
        logical(c_bool) :: bool_of_object
    end function
    function double_of_object_text(object, text) bind(C)
        import
        type(capsule), intent(in) :: object
        character(kind=c_char), intent(in) :: text(*)
        real(c_double) :: double_of_object_text
    end function
    pure function double_of_object(object) bind(C)
        import
        type(capsule), intent(in) :: object
        real(c_double) :: double_of_object
    end function
    subroutine takes_object_result(object, found) bind(C)
        import
        type(capsule), intent(in) :: object
        type(descriptor), intent(out) :: found
    end subroutine
end interface

procedure(takes_nothing), bind(C, name="cali_init") :: cali_init
procedure(takes_nothing), bind(C, name="cali_mpi_init") :: cali_mpi_init
procedure(takes_text), bind(C, name="cali_begin_phase") :: c_begin_phase
procedure(takes_text), bind(C, name="cali_end_phase") :: c_end_phase
procedure(id_of_text), bind(C, name="cali_find_attribute") :: c_find_attribute
procedure(id_of_text), bind(C, name="cali_make_loop_iteration_attribute") :: c_make_loop_iteration_attribute
procedure(takes_text_text), bind(C, name="cali_begin_string_byname") :: c_begin_string_byname
procedure(takes_text), bind(C, name="cali_end_byname") :: c_end_byname
procedure(takes_text_text), bind(C, name="cali_set_global_string_byname") :: c_set_global_string_byname
procedure(takes_text_text), bind(C, name="cali_config_preset") :: c_config_preset
procedure(takes_text_text), bind(C, name="cali_config_set") :: c_config_set
procedure(pointer_of_text_object), bind(C, name="cali_ScopeAnnotation_begin") :: c_scope_begin
procedure(takes_object), bind(C, name="cali_ScopeAnnotation_end") :: c_scope_end
procedure(pointer_of_text_object), bind(C, name="cali_Annotation_new") :: c_annotation_new
procedure(takes_object), bind(C, name="cali_Annotation_delete") :: c_annotation_delete
procedure(takes_object_text), bind(C, name="cali_Annotation_begin_string") :: c_annotation_begin_string
procedure(takes_object_text), bind(C, name="cali_Annotation_set_string") :: c_annotation_set_string
procedure(takes_object), bind(C, name="cali_Annotation_end") :: c_annotation_end
procedure(pointer_of_object), bind(C, name="cali_ConfigManager_new") :: c_manager_new
procedure(takes_object), bind(C, name="cali_ConfigManager_delete") :: c_manager_delete
procedure(takes_object_text), bind(C, name="cali_ConfigManager_add") :: c_manager_add
procedure(takes_object_text), bind(C, name="cali_ConfigManager_add_config_spec") :: c_manager_add_config_spec
procedure(takes_object_text), bind(C, name="cali_ConfigManager_add_option_spec") :: c_manager_add_option_spec
procedure(takes_object_text_text), bind(C, name="cali_ConfigManager_set_default_parameter") :: &
    c_manager_set_default_parameter
procedure(takes_object_text_text_text), bind(C, name="cali_ConfigManager_set_default_parameter_for_config") :: &
    c_manager_set_default_parameter_for_config
procedure(takes_object), bind(C, name="cali_ConfigManager_start") :: c_manager_start
procedure(takes_object), bind(C, name="cali_ConfigManager_stop") :: c_manager_stop
procedure(takes_object), bind(C, name="cali_ConfigManager_flush") :: c_manager_flush
procedure(bool_of_object), bind(C, name="cali_ConfigManager_error") :: c_manager_error
procedure(pointer_of_object), bind(C, name="cali_BufferedRegionProfile_new") :: c_profile_new
procedure(takes_object), bind(C, name="cali_BufferedRegionProfile_delete") :: c_profile_delete
procedure(takes_object), bind(C, name="cali_BufferedRegionProfile_start") :: c_profile_start
procedure(takes_object), bind(C, name="cali_BufferedRegionProfile_stop") :: c_profile_stop
procedure(takes_object), bind(C, name="cali_BufferedRegionProfile_clear") :: c_profile_clear
procedure(takes_object), bind(C, name="cali_BufferedRegionProfile_fetch_exclusive_region_times") :: &
    c_profile_fetch_exclusive_region_times
procedure(takes_object), bind(C, name="cali_BufferedRegionProfile_fetch_inclusive_region_times") :: &
    c_profile_fetch_inclusive_region_times
procedure(double_of_object_text), bind(C, name="cali_BufferedRegionProfile_region_time") :: c_profile_region_time
procedure(double_of_object), bind(C, name="cali_BufferedRegionProfile_total_region_time") :: &
    c_profile_total_region_time
procedure(double_of_object), bind(C, name="cali_BufferedRegionProfile_total_profiling_time") :: &
    c_profile_total_profiling_time
procedure(takes_object_result), bind(C, name="cali_ConfigManager_error_msg_bufferify") :: c_manager_error_msg
procedure(takes_object), bind(C, name="cali_SHROUD_memory_destructor") :: c_release
