# Chooses the GPUs that the CUDA plug-in is compiled for. Each one compiles every kernel again.

# Sets a variable to the architectures of this machine's cards, of those that nvcc knows.
function(wick_own_cards result)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    OUTPUT_VARIABLE listed ERROR_QUIET RESULT_VARIABLE failed TIMEOUT 20)
  set(cards "")
  if(NOT failed)
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known)
    string(REGEX MATCHALL "[0-9]+" known "${known}")
    string(REPLACE "." "" listed "${listed}")
    string(REGEX MATCHALL "[0-9]+" listed "${listed}")
    foreach(card IN LISTS listed)
      if(card GREATER_EQUAL 75 AND card IN_LIST known AND NOT card IN_LIST cards)
        list(APPEND cards ${card})
      endif()
    endforeach()
  endif()
  set(${result} "${cards}" PARENT_SCOPE)
endfunction()

if(WICK_CUDA_ALL_CARDS)
  # Hopper's PTX serves any later card that has no machine code here.
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 89-real 90 100-real 120-real)
elseif(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  wick_own_cards(cards)
  if(NOT cards)
    # Machine code from Turing to Ada, and PTX for later cards.
    set(cards 75-real 80)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${cards} CACHE STRING "The GPUs to compile for")
endif()
