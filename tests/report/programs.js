// The programs that several tests run.

export const SUM_OF_RATIOS = `\
fn main(a: [i64], b: [i64; n], k: f64) -> (i64, f64) {
    let total = loop sum = 0 for i in 0..n {
        let ratio = a[i] / b[i];
        sum + ratio
    };
    (total, sqrt(k))
}
`;
export const RATIOS = "a=[84,9,8] b=[2,3,4] k=6.25";

export const INTEGRAL = "coefficients=[1,0,0] lo=0 hi=3 panels=100";

/** On the fabric `tiled`, this product takes several tiles. */
export const TILED_PRODUCT = "a=random:8x8 b=random:8x8 --fabric tiled";
