/* LLVM's static constructors take a millisecond, and many commands never use it. So they are kept out of the list
   that runs before main, and backend/code_generator.cpp runs them before the first compilation. */
SECTIONS {
  .llvm_init_array : ALIGN(8) {
    lockstep_llvm_constructors_begin = .;
    KEEP(*libLLVM*.a:*(.init_array))
    lockstep_llvm_constructors_end = .;
  }
} INSERT BEFORE .init_array;
