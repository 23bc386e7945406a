// Shifts a significand left until its top bit is set, and lowers the exponent to match.
// A significand of zero stays zero, and its exponent then has no meaning.
module csa_float_normalize #(
    parameter int WIDTH = 24,
    parameter int EXPONENT_WIDTH = 10
) (
    input  logic signed [EXPONENT_WIDTH-1:0] exponent,
    input  logic [WIDTH-1:0]                 significand,
    output logic signed [EXPONENT_WIDTH-1:0] normal_exponent,
    output logic [WIDTH-1:0]                 normal_significand
);
  logic [$clog2(WIDTH)-1:0] zeros;
  csa_leading_zeros #(.WIDTH(WIDTH)) u_zeros (.value(significand), .count(zeros));

  assign normal_exponent = exponent - EXPONENT_WIDTH'(zeros);
  assign normal_significand = significand << zeros;
endmodule
