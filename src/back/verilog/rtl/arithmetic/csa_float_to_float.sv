// Converts a float to another format: changes the bias of the exponent, and rounds.
//
// A subnormal becomes a normal number in a wider format, so widening normalises first. Only
// narrowing can overflow or underflow. Every NaN becomes the canonical quiet NaN.
module csa_float_to_float #(
    parameter int FROM_EXPONENT_BITS = 8,
    parameter int FROM_FRACTION_BITS = 23,
    parameter int TO_EXPONENT_BITS = 11,
    parameter int TO_FRACTION_BITS = 52
) (
    input  logic [FROM_EXPONENT_BITS+FROM_FRACTION_BITS:0] a,
    output logic [TO_EXPONENT_BITS+TO_FRACTION_BITS:0]     result
);
  localparam logic WIDENS = TO_EXPONENT_BITS > FROM_EXPONENT_BITS;
  localparam logic NARROWS = TO_EXPONENT_BITS < FROM_EXPONENT_BITS;
  localparam int EXPONENT_WIDTH = (WIDENS ? TO_EXPONENT_BITS : FROM_EXPONENT_BITS) + 2;
  localparam logic signed [EXPONENT_WIDTH-1:0] FROM_BIAS = (1 << (FROM_EXPONENT_BITS - 1)) - 1;
  localparam logic signed [EXPONENT_WIDTH-1:0] TO_BIAS = (1 << (TO_EXPONENT_BITS - 1)) - 1;

  logic sign, unused_is_zero, is_infinite, is_nan;
  logic signed [FROM_EXPONENT_BITS+1:0] a_exponent;
  logic [FROM_FRACTION_BITS:0] significand;
  csa_float_unpack #(
      .EXPONENT_BITS(FROM_EXPONENT_BITS), .FRACTION_BITS(FROM_FRACTION_BITS), .NORMALIZE(WIDENS)
  ) u_unpack (
      .value(a), .sign, .exponent(a_exponent), .significand, .is_zero(unused_is_zero),
      .is_infinite, .is_nan
  );

  logic signed [EXPONENT_WIDTH-1:0] exponent;
  assign exponent = EXPONENT_WIDTH'(a_exponent) + (TO_BIAS - FROM_BIAS);

  csa_float_round #(
      .EXPONENT_BITS(TO_EXPONENT_BITS), .FRACTION_BITS(TO_FRACTION_BITS),
      .WIDTH(FROM_FRACTION_BITS + 1), .EXPONENT_WIDTH(EXPONENT_WIDTH), .MAY_UNDERFLOW(NARROWS)
  ) u_round (
      .sign, .exponent, .significand, .is_infinite, .is_nan, .result
  );
endmodule
