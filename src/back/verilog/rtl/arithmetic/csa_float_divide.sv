// Divides two floats: divides the significands, subtracts the exponents and rounds.
//
// The division is restoring, with one row of the array for each bit of the quotient. What remains
// after the last row gives the sticky bit.
module csa_float_divide #(
    parameter int EXPONENT_BITS = 8,
    parameter int FRACTION_BITS = 23
) (
    input  logic [EXPONENT_BITS+FRACTION_BITS:0] a,
    input  logic [EXPONENT_BITS+FRACTION_BITS:0] b,
    output logic [EXPONENT_BITS+FRACTION_BITS:0] result
);
  localparam int PRECISION = FRACTION_BITS + 1;
  // The significands lie in [1, 2), so the quotient lies in (1/2, 2). It may start with a zero,
  // and it ends with a guard bit.
  localparam int QUOTIENT_BITS = PRECISION + 2;
  localparam int EXPONENT_WIDTH = EXPONENT_BITS + 2;
  localparam logic signed [EXPONENT_WIDTH-1:0] BIAS = (1 << (EXPONENT_BITS - 1)) - 1;

  logic a_sign, a_is_zero, a_is_infinite, a_is_nan;
  logic b_sign, b_is_zero, b_is_infinite, b_is_nan;
  logic signed [EXPONENT_WIDTH-1:0] a_exponent, b_exponent;
  logic [PRECISION-1:0] a_significand, b_significand;
  csa_float_unpack #(.EXPONENT_BITS(EXPONENT_BITS), .FRACTION_BITS(FRACTION_BITS)) u_unpack_a (
      .value(a), .sign(a_sign), .exponent(a_exponent), .significand(a_significand),
      .is_zero(a_is_zero), .is_infinite(a_is_infinite), .is_nan(a_is_nan)
  );
  csa_float_unpack #(.EXPONENT_BITS(EXPONENT_BITS), .FRACTION_BITS(FRACTION_BITS)) u_unpack_b (
      .value(b), .sign(b_sign), .exponent(b_exponent), .significand(b_significand),
      .is_zero(b_is_zero), .is_infinite(b_is_infinite), .is_nan(b_is_nan)
  );

  // Each row subtracts the divisor if it fits, and doubles the remainder.
  logic [QUOTIENT_BITS-1:0] quotient;
  logic [PRECISION:0] remainder, difference;
  logic fits;
  always_comb begin
    quotient = '0;
    remainder = {1'b0, a_significand};
    for (int row = 0; row < QUOTIENT_BITS; row++) begin
      // The remainder is less than twice the divisor, so the top bit of the difference is its sign.
      difference = remainder - {1'b0, b_significand};
      fits = !difference[PRECISION];
      quotient = {quotient[QUOTIENT_BITS-2:0], fits};
      remainder = (fits ? difference : remainder) << 1;
    end
  end

  logic below_one;
  logic [QUOTIENT_BITS-1:0] normal_quotient;
  logic signed [EXPONENT_WIDTH-1:0] exponent;
  assign below_one = !quotient[QUOTIENT_BITS-1];
  assign normal_quotient = below_one ? quotient << 1 : quotient;
  assign exponent = a_exponent - b_exponent + BIAS - EXPONENT_WIDTH'(below_one);

  // A finite number divided by an infinity is zero.
  logic [QUOTIENT_BITS:0] significand;
  assign significand = b_is_infinite ? '0 : {normal_quotient, remainder != '0};

  logic is_indeterminate;
  assign is_indeterminate = (a_is_zero && b_is_zero) || (a_is_infinite && b_is_infinite);

  csa_float_round #(
      .EXPONENT_BITS(EXPONENT_BITS), .FRACTION_BITS(FRACTION_BITS), .WIDTH(QUOTIENT_BITS + 1)
  ) u_round (
      .sign(a_sign != b_sign), .exponent, .significand, .is_infinite(a_is_infinite || b_is_zero),
      .is_nan(a_is_nan || b_is_nan || is_indeterminate), .result
  );
endmodule
