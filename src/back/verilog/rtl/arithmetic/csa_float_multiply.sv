// Multiplies two floats: multiplies the significands, adds the exponents and rounds.
module csa_float_multiply #(
    parameter int EXPONENT_BITS = 8,
    parameter int FRACTION_BITS = 23
) (
    input  logic [EXPONENT_BITS+FRACTION_BITS:0] a,
    input  logic [EXPONENT_BITS+FRACTION_BITS:0] b,
    output logic [EXPONENT_BITS+FRACTION_BITS:0] result
);
  localparam int PRECISION = FRACTION_BITS + 1;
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

  logic [2*PRECISION-1:0] product;
  assign product = a_significand * b_significand;

  // Rounding needs only the top bits of the product, and a sticky bit for the rest.
  logic [PRECISION+2:0] shortened;
  assign shortened = {product[2*PRECISION-1:PRECISION-2], product[PRECISION-3:0] != '0};

  // The significands lie in [1, 2), so the product lies in [1, 4) and needs at most one shift.
  logic at_least_two;
  logic [PRECISION+2:0] significand;
  logic signed [EXPONENT_WIDTH-1:0] exponent;
  assign at_least_two = shortened[PRECISION+2];
  assign significand = at_least_two ? shortened : shortened << 1;
  assign exponent = a_exponent + b_exponent - BIAS + EXPONENT_WIDTH'(at_least_two);

  logic is_infinite, is_nan;
  assign is_infinite = a_is_infinite || b_is_infinite;
  assign is_nan = a_is_nan || b_is_nan || (is_infinite && (a_is_zero || b_is_zero));

  csa_float_round #(
      .EXPONENT_BITS(EXPONENT_BITS), .FRACTION_BITS(FRACTION_BITS), .WIDTH(PRECISION + 3)
  ) u_round (
      .sign(a_sign != b_sign), .exponent, .significand, .is_infinite, .is_nan, .result
  );
endmodule
