// An arithmetic operator: takes its operands, and sends the result of one operation. An operand
// that the operation does not have is tied to a valid zero.
//
// It halts by never taking operands that raise, so `fault` stays set until the next reset.
module csa_compute #(
    parameter csa_pkg::operation_t OPERATION = csa_pkg::ADD,
    parameter csa_pkg::type_t TYPE = csa_pkg::I64,
    parameter csa_pkg::type_t TO = TYPE
) (
    input  logic        enable,
    input  logic        a_valid,
    output logic        a_ready,
    input  logic [63:0] a_data,
    input  logic        b_valid,
    output logic        b_ready,
    input  logic [63:0] b_data,
    input  logic        c_valid,
    output logic        c_ready,
    input  logic [63:0] c_data,
    output logic        value_valid,
    input  logic        value_ready,
    output logic [63:0] value_data,
    output csa_pkg::fault_t fault,
    output logic        fired
);
  csa_pkg::fault_t raised;
  logic is_ready;

  csa_arithmetic #(.OPERATION(OPERATION), .TYPE(TYPE), .TO(TO)) unit (
      .a(a_data), .b(b_data), .c(c_data), .result(value_data), .fault(raised)
  );

  assign is_ready = enable && a_valid && b_valid && c_valid && value_ready;
  assign fired = is_ready && raised == csa_pkg::NO_FAULT;
  assign fault = is_ready ? raised : csa_pkg::NO_FAULT;

  assign a_ready = fired;
  assign b_ready = fired;
  assign c_ready = fired;
  assign value_valid = fired;
endmodule
