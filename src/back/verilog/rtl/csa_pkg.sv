// What all modules share: scalar types, operations, kinds of fault, and a memory access.
//
// A token is a 64-bit word. A signed integer is sign-extended to it, and every other value is
// zero-extended.
//
// These are constants and not enumerations, because Yosys 0.23 cannot read an enumeration's items
// in a constant function.
package csa_pkg;
  // A design uses only some of the names.
  /* verilator lint_off UNUSEDPARAM */
  typedef logic [3:0] type_t;
  localparam type_t BOOL = 0;
  localparam type_t I8 = 1;
  localparam type_t I16 = 2;
  localparam type_t I32 = 3;
  localparam type_t I64 = 4;
  localparam type_t U8 = 5;
  localparam type_t U16 = 6;
  localparam type_t U32 = 7;
  localparam type_t U64 = 8;
  localparam type_t F32 = 9;
  localparam type_t F64 = 10;

  // Only atomics have SWAP and CAS.
  typedef logic [5:0] operation_t;
  localparam operation_t ADD = 0;
  localparam operation_t SUB = 1;
  localparam operation_t MUL = 2;
  localparam operation_t DIV = 3;
  localparam operation_t REM = 4;
  localparam operation_t MIN = 5;
  localparam operation_t MAX = 6;
  localparam operation_t AND = 7;
  localparam operation_t OR = 8;
  localparam operation_t XOR = 9;
  localparam operation_t SHL = 10;
  localparam operation_t SHR = 11;
  localparam operation_t ROTL = 12;
  localparam operation_t ROTR = 13;
  localparam operation_t EQ = 14;
  localparam operation_t NE = 15;
  localparam operation_t LT = 16;
  localparam operation_t LE = 17;
  localparam operation_t GT = 18;
  localparam operation_t GE = 19;
  localparam operation_t COPYSIGN = 20;
  localparam operation_t FMA = 21;
  localparam operation_t NEG = 22;
  localparam operation_t NOT = 23;
  localparam operation_t ABS = 24;
  localparam operation_t SQRT = 25;
  localparam operation_t FLOOR = 26;
  localparam operation_t CEIL = 27;
  localparam operation_t TRUNC = 28;
  localparam operation_t NEAREST = 29;
  localparam operation_t CLZ = 30;
  localparam operation_t CTZ = 31;
  localparam operation_t POPCOUNT = 32;
  localparam operation_t CONVERT = 33;
  localparam operation_t BITCAST = 34;
  localparam operation_t SWAP = 35;
  localparam operation_t CAS = 36;

  typedef logic [3:0] fault_t;
  localparam fault_t NO_FAULT = 0;
  localparam fault_t DIVIDE_BY_ZERO = 1;
  localparam fault_t OVERFLOW = 2;
  localparam fault_t INVALID_CONVERSION = 3;
  localparam fault_t INVALID_ARGUMENT = 4;
  localparam fault_t OUT_OF_BOUNDS = 5;
  localparam fault_t SHAPE_MISMATCH = 6;
  localparam fault_t ASSERTION_FAILED = 7;
  localparam fault_t OUT_OF_MEMORY = 8;
  localparam fault_t STACK_OVERFLOW = 9;
  localparam fault_t MEMORY_FAULT = 10;
  localparam fault_t PRIVILEGE_VIOLATION = 11;

  typedef logic [1:0] test_t;
  localparam test_t BELOW = 0;
  localparam test_t AT_MOST = 1;
  localparam test_t EQUAL = 2;
  localparam test_t DIFFERS = 3;

  // No fabric has more than 2^40 bytes of memory.
  localparam int ADDRESS_BITS = 40;
  localparam int ACCESS_BITS = 4 + 8 + ADDRESS_BITS + 2 * 64;
  /* verilator lint_on UNUSEDPARAM */

  // An access, from its issue to its grant. Yosys 0.23 cannot read the fields of one that is
  // declared inside a generate block.
  typedef struct packed {
    // An access that does not use memory only waits its turn, and replies with `data`.
    logic uses_memory;
    // The element is in the word that the port read last.
    logic is_read_ahead;
    logic sends_value;
    logic sends_done;
    // The bytes that it moves, within the aligned word of 8 bytes.
    logic [7:0] bytes;
    logic [ADDRESS_BITS-1:0] address;
    // The operand of a store or an atomic.
    logic [63:0] data;
    logic [63:0] expected;
  } access_t;

  function automatic int bytes_of(input type_t scalar);
    bytes_of = (bits_of(scalar) + 7) / 8;
  endfunction

  function automatic int bits_of(input type_t scalar);
    case (scalar)
      BOOL: bits_of = 1;
      I8, U8: bits_of = 8;
      I16, U16: bits_of = 16;
      I32, U32, F32: bits_of = 32;
      default: bits_of = 64;
    endcase
  endfunction

  function automatic logic is_signed(input type_t scalar);
    is_signed = scalar == I8 || scalar == I16 || scalar == I32 || scalar == I64;
  endfunction

  function automatic logic is_float(input type_t scalar);
    is_float = scalar == F32 || scalar == F64;
  endfunction
endpackage
