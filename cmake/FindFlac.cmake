find_path(Flac_INCLUDE_DIR FLAC/stream_decoder.h)
find_library(Flac_LIBRARY FLAC)
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(Flac REQUIRED_VARS Flac_LIBRARY Flac_INCLUDE_DIR)

if(Flac_FOUND AND NOT TARGET Flac::Flac)
  add_library(Flac::Flac UNKNOWN IMPORTED)
  set_target_properties(Flac::Flac PROPERTIES
    IMPORTED_LOCATION ${Flac_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${Flac_INCLUDE_DIR})
  # A system's static libFLAC calls libogg. That of a self-contained build does not.
  find_library(Flac_OGG_LIBRARY ogg)
  if(Flac_OGG_LIBRARY AND Flac_LIBRARY MATCHES "\\.a$")
    set_target_properties(Flac::Flac PROPERTIES INTERFACE_LINK_LIBRARIES ${Flac_OGG_LIBRARY})
  endif()
endif()
