# Builds dependencies as static archives, from the source packages in SOURCES. These need no
# configuring, and their own build files either run programs of the target or assume Unix.
cmake_minimum_required(VERSION 3.22)
project(wick_dependencies LANGUAGES C)

function(archive name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FILES;EXCEPT;HEADERS;INCLUDE;DEFINE")
  list(TRANSFORM arg_FILES PREPEND ${SOURCES}/)
  list(TRANSFORM arg_INCLUDE PREPEND ${SOURCES}/)
  file(GLOB files ${arg_FILES})
  foreach(pattern IN LISTS arg_EXCEPT)
    list(FILTER files EXCLUDE REGEX "${pattern}\\.c$")
  endforeach()
  add_library(${name} STATIC ${files})
  target_include_directories(${name} PRIVATE ${PROJECT_BINARY_DIR} PUBLIC ${arg_INCLUDE})
  target_compile_definitions(${name} PRIVATE ${arg_DEFINE})
  install(TARGETS ${name} DESTINATION lib)
  install(FILES ${arg_HEADERS} DESTINATION include)
endfunction()

archive(z FILES zlib/*.c INCLUDE zlib DEFINE HAVE_UNISTD_H
  HEADERS ${SOURCES}/zlib/zlib.h ${SOURCES}/zlib/zconf.h)

archive(utf8proc FILES utf8proc/utf8proc.c DEFINE UTF8PROC_STATIC
  HEADERS ${SOURCES}/utf8proc/utf8proc.h)

configure_file(${SOURCES}/libpng1.6/scripts/pnglibconf.h.prebuilt pnglibconf.h COPYONLY)
archive(png FILES libpng1.6/png*.c libpng1.6/arm/*.c libpng1.6/intel/*.c EXCEPT pngtest
  INCLUDE zlib DEFINE PNG_INTEL_SSE
  HEADERS ${SOURCES}/libpng1.6/png.h ${SOURCES}/libpng1.6/pngconf.h ${PROJECT_BINARY_DIR}/pnglibconf.h)

# These are the steps of PCRE2's NON-AUTOTOOLS-BUILD.
configure_file(${SOURCES}/pcre2/src/config.h.generic config.h COPYONLY)
configure_file(${SOURCES}/pcre2/src/pcre2.h.generic pcre2.h COPYONLY)
configure_file(${SOURCES}/pcre2/src/pcre2_chartables.c.dist pcre2_chartables.c COPYONLY)
archive(pcre2-8 FILES pcre2/src/pcre2_*.c INCLUDE pcre2/src HEADERS ${PROJECT_BINARY_DIR}/pcre2.h
  EXCEPT dftables fuzzsupport jit_match jit_misc jit_test printint ucptables
  DEFINE HAVE_CONFIG_H HAVE_MEMMOVE PCRE2_CODE_UNIT_WIDTH=8 PCRE2_STATIC SUPPORT_PCRE2_8 SUPPORT_UNICODE
    SUPPORT_JIT)
target_sources(pcre2-8 PRIVATE ${PROJECT_BINARY_DIR}/pcre2_chartables.c)

# Of libwebp, only the decoder is built. Its own WEBP_EXTERN would export every function.
set(webp_files dec/*.c)
foreach(name alpha_processing cpu dec filters lossless rescaler upsampling yuv)
  list(APPEND webp_files dsp/${name}*.c)
endforeach()
foreach(name bit_reader color_cache filters huffman quant_levels_dec random rescaler thread)
  list(APPEND webp_files utils/${name}_utils.c)
endforeach()
list(TRANSFORM webp_files PREPEND libwebp/src/)
archive(webp FILES ${webp_files} libwebp/src/utils/utils.c EXCEPT "_(enc|mips|msa)[^/]*" INCLUDE libwebp
  DEFINE WEBP_EXTERN=extern WEBP_USE_THREAD)
# If its Huffman tables cannot be allocated, version 1.2.4 follows an uninitialised pointer.
target_compile_options(webp PRIVATE -ftrivial-auto-var-init=zero)
install(FILES ${SOURCES}/libwebp/src/webp/decode.h ${SOURCES}/libwebp/src/webp/types.h DESTINATION include/webp)

# Of libFLAC, only the decoder is built. These files are under its BSD licence or in the public
# domain, while its tools are under the GPL. Wick opens files itself, so fopen_utf8 is never called.
set(flac_files bitmath bitreader cpu crc fixed format lpc md5 memory stream_decoder)
list(TRANSFORM flac_files REPLACE ".+" "flac/src/libFLAC/\\0.c")
archive(FLAC FILES ${flac_files} INCLUDE flac/include flac/src/libFLAC/include
  DEFINE FLAC__NO_DLL FLAC__NO_ASM FLAC__HAS_OGG=0 ENABLE_64_BIT_WORDS=1 HAVE_BSWAP16 HAVE_BSWAP32 HAVE_FSEEKO
    HAVE_INTTYPES_H HAVE_LROUND HAVE_STDINT_H PACKAGE_VERSION="" fopen_utf8=fopen)
install(DIRECTORY ${SOURCES}/flac/include/FLAC DESTINATION include FILES_MATCHING PATTERN *.h)
