// Compares two integers: EQ, NE, LT, LE, GT or GE.
//
// Inverting both sign bits maps the order of signed integers onto that of unsigned ones, so one
// unsigned comparator serves both.
module csa_integer_compare #(
    parameter csa_pkg::operation_t OPERATION = csa_pkg::LT,
    parameter int WIDTH = 32,
    parameter logic SIGNED = 1'b1
) (
    input  logic [WIDTH-1:0] a,
    input  logic [WIDTH-1:0] b,
    output logic             result
);
  localparam logic [WIDTH-1:0] SIGN_BIT = WIDTH'(SIGNED) << (WIDTH - 1);

  logic [WIDTH-1:0] a_unsigned, b_unsigned;
  assign a_unsigned = a ^ SIGN_BIT;
  assign b_unsigned = b ^ SIGN_BIT;

  always_comb begin
    case (OPERATION)
      csa_pkg::EQ: result = a == b;
      csa_pkg::NE: result = a != b;
      csa_pkg::LT: result = a_unsigned < b_unsigned;
      csa_pkg::LE: result = a_unsigned <= b_unsigned;
      csa_pkg::GT: result = a_unsigned > b_unsigned;
      default:     result = a_unsigned >= b_unsigned;
    endcase
  end
endmodule
