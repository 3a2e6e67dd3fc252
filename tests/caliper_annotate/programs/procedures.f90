! Calls the procedures of caliper_mod that the example does not. Caliper 2.15 gives the same output.
program procedures
    use caliper_mod
    implicit none

    character(len=20), parameter :: padded = 'padded'
    type(ConfigManager) :: manager, faulty
    type(Annotation) :: stage, depth
    type(BufferedRegionProfile) :: profile
    integer(cali_id_t) :: colour, level
    double precision :: inclusive

    call cali_config_preset('CALI_LOG_VERBOSITY', '0')
    call cali_config_set('CALI_CHANNEL_FLUSH_ON_EXIT', 'false')
    call cali_init()

    faulty = ConfigManager()
    call faulty%add('nonsense')
    print '(l1, 1x, l1)', faulty%error(), index(faulty%error_msg(), 'Unknown config or parameter: nonsense') == 1

    manager = ConfigManager_new()
    call manager%add_config_spec('{"name": "paths", "categories": ["own"], "services": ["event", "trace", "report"],' &
        // '"config": {"CALI_CHANNEL_FLUSH_ON_EXIT": "false", "CALI_REPORT_CONFIG":' &
        // '"select colour,depth,count() where stage group by colour,depth format expand"}}')
    call manager%add_option_spec('{"name": "file", "type": "string", "category": "own",' &
        // '"config": {"CALI_REPORT_FILENAME": "{}"}}')
    call manager%set_default_parameter('file', 'unused.txt')
    call manager%set_default_parameter_for_config('paths', 'file', 'paths.txt')
    call manager%add('paths')
    print '(l1, 1x, i0, 3(1x, l1))', manager%error(), len(manager%error_msg()), manager%associated(), &
        manager == manager, manager /= faulty
    call ConfigManager_delete(faulty)
    call manager%start()

    call cali_set_global_double_byname('tolerance', 0.5d0)
    call cali_set_global_string_byname('solver', padded)
    colour = cali_create_attribute('colour', CALI_TYPE_STRING, CALI_ATTR_DEFAULT)
    print '(l1, 1x, i0)', colour == cali_find_attribute('colour  '), cali_find_attribute('missing')

    stage = Annotation_new_with_properties('stage', CALI_ATTR_NESTED)
    depth = Annotation('depth')
    call cali_begin_string(colour, padded)
    call depth%begin(1)
    call depth%set(2)
    call stage%begin('first')
    call stage%set('second')
    call stage%end()
    call depth%end()
    call cali_end(colour)
    level = cali_find_attribute('depth')
    call cali_begin_int(level, 5)
    call stage%begin('third')
    call stage%end()
    call cali_end(level)
    call cali_begin_int(level, 6)
    call stage%begin('fourth')
    call stage%end()
    call cali_end(level)
    call stage%delete()
    call Annotation_delete(depth)
    call manager%stop()

    profile = BufferedRegionProfile_new()
    call profile%start()
    call cali_begin_region(padded)
    call cali_begin_int_byname('block', 3)
    call cali_begin_region('inner')
    call cali_end_region('inner')
    call cali_end_byname('block')
    call cali_end_region('padded')
    call profile%stop()
    call profile%fetch_inclusive_region_times()
    inclusive = profile%region_time(padded)
    call profile%fetch_exclusive_region_times()
    print '(3(l1, 1x), l1)', profile%region_time('inner') > 0, profile%region_time(padded) < inclusive, &
        profile%total_region_time() <= profile%total_profiling_time(), profile%region_time('missing') > 0
    call profile%clear()
    call profile%fetch_inclusive_region_times()
    print '(l1)', profile%region_time('inner') > 0
    call profile%delete()

    call manager%flush()
    call manager%delete()
    call cali_flush(CALI_FLUSH_CLEAR_BUFFERS)
end program
