export interface Diagnosis {
  name: string;
  level: 'ok' | 'warn' | 'fail';
  message: string;
}
